#include <set>

#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Calls, PrintSchemas) {
  EXPECT_EQ(to_string(find_op("expm1")),
            "expm1(Tensor input, *, DType? dtype=None, Tensor? out=None) -> Tensor");
  EXPECT_EQ(to_string(find_op("subtract")),
            "sub(Tensor|Scalar input, Tensor|Scalar other, *, Scalar alpha=1, DType? dtype=None, "
            "Tensor? out=None) -> Tensor");
  EXPECT_EQ(to_string(find_op("isfinite").schemas()[1]), "isfinite(Scalar input) -> bool");
}

TEST(Calls, EveryNameAndAliasFindsItsOwnOp) {
  std::set<std::string_view> names;
  for (const OpHandle& op : list_ops()) {
    EXPECT_EQ(&find_op(op.name()), &op);
    EXPECT_TRUE(names.insert(op.name()).second);
    for (const std::string_view alias : op.aliases()) EXPECT_EQ(&find_op(alias), &op) << alias;
  }
  EXPECT_EQ(names.size(), all_ops().size());
  EXPECT_EQ(find_op("less_equal").name(), "le");
}

TEST(Calls, TakePositionalAndKeywordValues) {
  const Tensor x = tensor({7, -7}, Int8);
  const OpHandle& add = find_op("add");
  EXPECT_TRUE(holds(add({x, 1})[0].tensor(), Int8, {8, -6}));
  EXPECT_TRUE(
      holds(add({}, {{"other", x}, {"alpha", 100}, {"input", 1}, {"dtype", Int32}})[0].tensor(),
            Int32, {701, -699}));
  EXPECT_TRUE(
      holds(call("div", {x, 2}, {{"rounding_mode", "floor"}, {"out", std::nullopt}})[0].tensor(),
            Int8, {3, -4}));
  EXPECT_EQ(call("exp", {x}, {{"rules", Rules::NumPy}})[0].tensor().dtype(), Float16);
  EXPECT_EQ(call("astype", {tensor({1.5}), Int8})[0].tensor().dtype(), Int8);
  call("neg", {x}, {{"out", x}, {"strategy", "check"}, {"context", Context()}});
  EXPECT_TRUE(holds(x, Int8, {-7, 7}));
}

TEST(Calls, ResolveOverloadsByKindAndNeverNarrowATensor) {
  EXPECT_TRUE(holds(call("isfinite", {tensor(1.5)})[0].tensor(), Bool, true));
  EXPECT_EQ(to_string(call("isfinite", {INFINITY})[0].scalar()), "false");
  EXPECT_REFUSAL(call("add", {1, 2}, {{"alpha", tensor(2)}}), Signature,
                 "alpha is Tensor, but must be Scalar");
  EXPECT_REFUSAL(call("isfinite", {tensor(1.5)})[0].scalar(), InvalidArgument, "Tensor");
}

TEST(Calls, AFailedMatchExplainsEachCandidate) {
  const Tensor x = ones({2});
  EXPECT_REFUSAL(call("isfinite", {1.5}, {{"out", x}}), Signature, "isfinite(Tensor input",
                 "input is Scalar, but must be Tensor", "isfinite(Scalar input)",
                 "no parameter out");
  EXPECT_REFUSAL(call("expm1", {x, Float32}), Signature, "at most 1", "dtype goes by name");
  EXPECT_REFUSAL(call("add", {x}), Signature, "other is missing");
  EXPECT_REFUSAL(call("add", {x, std::nullopt}), Signature, "other is None");
  EXPECT_REFUSAL(call("add", {x, x}, {{"other", x}}), Signature, "other is given twice");
  EXPECT_REFUSAL(call("add", {x, x}, {{"alhpa", 2}}), Signature, "the nearest is alpha");
  EXPECT_REFUSAL(call("add", {x, x}, {{"rules", "jax"}}), InvalidArgument, "jax", "array_api");
  EXPECT_REFUSAL(find_op("epxm1"), UnknownOp, "\"expm1\"");
  EXPECT_REFUSAL(find_op("Multiply"), UnknownOp, "\"multiply\"");
}

TEST(Calls, InferenceRefusesANumberThatAPredicateDoes) {
  EXPECT_REFUSAL(find_op("isposinf").infer({Complex<float>{}}), DType, "complex128");
  EXPECT_EQ(find_op("isposinf").infer({1.5})[0], TensorSpec(DType::Bool, {}));
}

TEST(Calls, InferWithoutData) {
  const TensorSpec columns(Int8, {2, 3}, {1, 2});
  EXPECT_EQ(find_op("div").infer({columns, 2}), std::vector{TensorSpec(Float32, {2, 3}, {1, 2})});
  EXPECT_REFUSAL(find_op("div").infer({columns, 2}, {{"out", columns}}), DType, "int8", "float32");
  EXPECT_REFUSAL(call("neg", {columns}), InvalidArgument, "input", "data");
}

}  // namespace
}  // namespace stridewise::test
