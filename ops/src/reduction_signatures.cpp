// The signatures of the ops that are not elementwise. An Outline finds their parameters by name.
#include "parameters.h"
#include "signatures.h"

namespace stridewise::signatures {
namespace {

constexpr Parameter flag(std::string_view name, bool value = false) {
  return optional(name, Kind::Bool, Operand(value));
}

constexpr Parameter kDim = {"dim", Kind::Int};
constexpr Parameter kDimOrAll = optional("dim", Kind::Int);
constexpr Parameter kDimsOrAll = optional("dim", Kind::Ints);
constexpr Parameter kInverse = flag("return_inverse");
constexpr Parameter kCounts = flag("return_counts");

constexpr std::array kOverDims = {kInput, kDimsOrAll, flag("keepdim")};
constexpr std::array kWithCorrection = {kInput, kDimsOrAll,
                                        keyword("correction", Kind::Float, Operand(1)),
                                        keyword("keepdim", Kind::Bool, Operand(false))};
constexpr std::array kOverDimOrAll = {kInput, kDimOrAll, flag("keepdim")};
constexpr std::array kOverDim = {kInput, kDim, flag("keepdim")};
constexpr std::array kAlongDim = {kInput, kDim};
constexpr std::array kWithDirection = {kInput, optional("dim", Kind::Int, Operand(-1)),
                                       flag("descending"), flag("stable", true)};
constexpr std::array kOfUnique = {kInput, flag("sorted", true), kInverse, kCounts, kDimOrAll};
constexpr std::array kOfUniqueDim = {kInput, kDim, flag("sorted", true), kInverse, kCounts};
constexpr std::array kOfUniqueRuns = {kInput, kInverse, kCounts, kDimOrAll};
constexpr std::array kWithMask = {kInput, Parameter{"mask"}};

template <class... Names>
constexpr auto named(Names... names) {
  return std::array{std::string_view(names)...};
}

constexpr auto kIndexed = named("values", "indices");
constexpr auto kGroups = named("values", "inverse_indices", "counts");
constexpr auto kCountedGroups = named("values", "inverse_indices", "counts", "count");
constexpr auto kCountedValues = named("values", "count");
constexpr auto kCountedIndices = named("indices", "count");

constexpr Signature make(Method method, std::span<const Parameter> parameters,
                         std::span<const std::string_view> results = kOneResult,
                         const Signature* overload = nullptr) {
  return {.parameters = parameters,
          .takes_dtype = method == Method::Reduce || method == Method::Scan,
          .has_in_place = method == Method::Scan,
          .results = results,
          .method = method,
          .has_capacity = results.back() == "count",
          .overload = overload};
}

constexpr Signature kWholeMedian = make(Method::Median, kOneTensor);

}  // namespace

constexpr Signature kReduce = make(Method::Reduce, kOverDims);
constexpr Signature kTest = {
    .parameters = kOverDims, .takes_dtype = false, .has_in_place = false, .method = Method::Reduce};
constexpr Signature kSpread = make(Method::Reduce, kWithCorrection);
constexpr Signature kLocate = make(Method::Reduce, kOverDimOrAll);
constexpr Signature kScan = make(Method::Scan, kAlongDim);
constexpr Signature kSort = make(Method::Sort, kWithDirection, kIndexed);
constexpr Signature kArgsort = make(Method::Sort, kWithDirection);
constexpr Signature kMedian = make(Method::Median, kOverDim, kIndexed, &kWholeMedian);
constexpr Signature kUnique = make(Method::Unique, kOfUnique, kGroups);
constexpr Signature kUniqueDim = make(Method::Unique, kOfUniqueDim, kGroups);
constexpr Signature kUniqueRuns = make(Method::Unique, kOfUniqueRuns, kGroups);
constexpr Signature kUniqueInto = make(Method::Unique, kOfUniqueRuns, kCountedGroups);
constexpr Signature kNonzero = make(Method::Nonzero, kOneTensor);
constexpr Signature kNonzeroInto = make(Method::Nonzero, kOneTensor, kCountedIndices);
constexpr Signature kMasked = make(Method::MaskedSelect, kWithMask);
constexpr Signature kMaskedInto = make(Method::MaskedSelect, kWithMask, kCountedValues);

}  // namespace stridewise::signatures
