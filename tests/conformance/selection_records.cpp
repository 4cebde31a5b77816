// Comparisons, and the ops that pick or rearrange values.
#include <cmath>

#include "conformance/record.h"
#include "conformance/reference_math.h"

namespace stridewise::test {
namespace {

constexpr DTypeSet kOrdered = kReals | DType::Bool;

Record test_of(std::string_view op, size_t inputs, auto holds) {
  return exact(op, inputs)
      .gives(DType::Bool)
      .floats(holds, kOrdered)
      .sampling([](Random&, Point& p) { p.at[1] = p.at[0]; });
}

Record classifier(std::string_view op, auto holds, bool both_parts) {
  return test_of(op, 1, holds).complexes([=](Number z) {
    return both_parts ? holds(z.real()) && holds(z.imag()) : holds(z.real()) || holds(z.imag());
  });
}

bool is_below(Real a, Real b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }
Real larger(Real a, Real b) { return std::isnan(b) || is_below(a, b) ? b : a; }
Real smaller(Real a, Real b) { return std::isnan(b) || is_below(b, a) ? b : a; }

auto between(Real low, Real high) {
  return [=](Real x) { return x < low ? low : (x > high ? high : x); };
}

auto skipping_nan(Real (*pick)(Real, Real)) {
  return [=](Real a, Real b) { return std::isnan(a) ? b : (std::isnan(b) ? a : pick(a, b)); };
}

Record closeness(Record record, Real rtol, Real atol, bool equal_nan) {
  const auto excess = [=](const Point& p) {
    return std::abs(p.at[0] - p.at[1]) / (atol + rtol * std::abs(p.at[1]));
  };
  return record.gives(DType::Bool)
      .in(kAllDTypes,
          [=](const Point& p) {
            const auto is_nan = [](Number z) {
              return std::isnan(z.real()) || std::isnan(z.imag());
            };
            return p.at[0] == p.at[1] || excess(p) <= 1 ||
                           (equal_nan && is_nan(p.at[0]) && is_nan(p.at[1]))
                       ? 1
                       : 0;
          })
      // At the very edge, rounding decides.
      .where([=](const Point& p) { return !(std::fabs(excess(p) - 1) < 1e-5); })
      .sampling([=](Random& random, Point& p) {
        p.at[0] = p.at[1] * (1 + random.uniform(-2, 2) * rtol);
      });
}

Record replacing(Record record, Real nan, std::optional<Real> posinf, std::optional<Real> neginf) {
  return record.in(kIntegral, [](const Point& p) { return p.at[0]; })
      .in(kInexact, [=](const Point& p) {
        const Real max = FloatFormat(p.dtype).max;
        const auto part = [&](Real x) {
          return std::isfinite(x)
                     ? x
                     : (std::isnan(x) ? nan
                                      : (x > 0 ? posinf.value_or(max) : neginf.value_or(-max)));
        };
        return Number(part(p.real(0)), part(p.at[0].imag()));
      });
}

/// Below float64, the slope and the product are rounded to float32 first.
Record leaking(Record record, double slope) {
  const auto narrow = [=](Real x) { return static_cast<float>(x * static_cast<float>(slope)); };
  return record.floats([=](Real x) { return x > 0 ? x : narrow(x); })
      .floats([=](Real x) { return x > 0 ? x : x * slope; }, DType::Float64)
      .within(0.5);
}

}  // namespace

std::vector<Record> selection_records() {
  const auto same = [](auto x) { return x; };
  return {
      test_of("eq", 2, std::equal_to()).complexes(std::equal_to()),
      test_of("ne", 2, std::not_equal_to()).complexes(std::not_equal_to()),
      test_of("lt", 2, std::less()),
      test_of("le", 2, std::less_equal()),
      test_of("gt", 2, std::greater()),
      test_of("ge", 2, std::greater_equal()),
      classifier(
          "isfinite", [](auto x) { return std::isfinite(x); }, true),
      classifier(
          "isinf", [](auto x) { return std::isinf(x); }, false),
      classifier(
          "isnan", [](auto x) { return std::isnan(x); }, false),
      test_of("isreal", 1, [](auto /*x*/) { return true; }).complexes([](Number z) {
        return z.imag() == 0;
      }),
      test_of("isposinf", 1, [](auto x) { return x == INFINITY; }),
      test_of("isneginf", 1, [](auto x) { return x == -INFINITY; }),
      test_of("signbit", 1, [](auto x) { return std::signbit(x); }),
      closeness(exact("isclose", 2), 1e-5, 1e-8, false),
      closeness(exact("isclose", 2)
                    .with("loosely", {{"rtol", 0.125}, {"atol", 1.5}, {"equal_nan", true}}),
                0.125, 1.5, true),

      exact("maximum", 2).floats(larger, kOrdered),
      exact("minimum", 2).floats(smaller, kOrdered),
      exact("fmax", 2).floats(skipping_nan(larger), kOrdered),
      exact("fmin", 2).floats(skipping_nan(smaller), kOrdered),
      exact("relu").floats([](Real x) { return x < 0 ? 0 : x; }, kReals),
      leaking(Record("leaky_relu"), 0.01),
      leaking(Record("leaky_relu").with("slope", {{"negative_slope", -2.5}}), -2.5),
      Record("parametric_relu", 2)
          .floats([](Real x, Real slope) { return x > 0 ? x : x * slope; })
          .within(0.5),
      exact("clamp", 3)
          .floats([](Real x, Real min, Real max) { return smaller(larger(x, min), max); },
                  kOrdered),
      exact("clamp", 2).with("from_below", {}).floats(larger, kOrdered),
      exact("clamp")
          .with("from_above", {{"max", true}})
          .floats([](Real x) { return smaller(x, 1); }, kOrdered),
      exact("clamp_min", 2).floats(larger, kOrdered),
      exact("clamp_max", 2).floats(smaller, kOrdered),
      exact("hardtanh").floats(between(-1, 1), kReals),
      exact("hardtanh")
          .with("bounds", {{"min_val", 2}, {"max_val", 300}})
          .floats(between(2, 300), kReals),
      exact("relu6").floats(between(0, 6), kReals),
      exact("threshold")
          .with("positive", {{"threshold", 2.5}, {"value", 7}})
          .floats([](Real x) { return x <= 2.5 ? 7 : x; }, kReals),
      exact("threshold")
          .with("negative", {{"threshold", -0.5}, {"value", 7}})
          .floats([](Real x) { return x <= -0.5 ? 7 : x; }, kReals),
      exact("hardshrink").floats([](Real x) { return std::fabs(x) <= 0.5 ? 0 : x; }).near(-1, 1),
      Record("softshrink")
          .with("lambd", {{"lambd", 0.75}})
          .floats([](Real x) { return std::fabs(x) <= 0.75 ? x * 0 : x - std::copysign(0.75L, x); })
          .near(-2, 2)
          .within(0.5),
      exact("heaviside", 2)
          .floats(
              [](Real x, Real at_zero) { return x == 0 ? at_zero : (x > 0 ? 1 : (x < 0 ? 0 : x)); },
              kOrdered),
      replacing(exact("nan_to_num"), 0, std::nullopt, std::nullopt),
      replacing(exact("nan_to_num").with("given", {{"nan", 7}, {"posinf", 0.5}, {"neginf", -3}}), 7,
                0.5, -3),
      exact("where", 3)
          .condition_at(0)
          .in(kAllDTypes, [](const Point& p) { return p.at[p.real(0) != 0 ? 1 : 2]; }),
      exact("masked_fill", 3)
          .condition_at(1)
          .in(kAllDTypes, [](const Point& p) { return p.at[p.real(1) != 0 ? 2 : 0]; }),
      exact("copy")
          .with("same_kind", {{"casting", "same_kind"}})
          .floats(same, kOrdered)
          .complexes(same),
      exact("fill", 2).in(kAllDTypes, [](const Point& p) { return p.at[1]; }).without_strategies(),
      exact("astype")
          .with("bfloat16", {{"dtype", DType::BFloat16}})
          .floats(same, kOrdered)
          .complexes([](Number z) { return z.real(); })
          .gives(DType::BFloat16)
          .within(0.5)
          .complex_within(0.5)
          .without_strategies(),

      exact("real")
          .floats(same, kOrdered)
          .complexes([](Number z) { return z.real(); })
          .gives(ResultClass::Real),
      exact("imag").complexes([](Number z) { return z.imag(); }).gives(ResultClass::Real),
      exact("conj_physical").floats(same, kOrdered).complexes([](Number z) {
        return std::conj(z);
      }),
      Record("angle")
          .floats([](auto x) { return std::isnan(x) ? x : (x < 0 ? reference::kPi : 0); })
          .complexes([](Number z) { return std::arg(z); })
          .gives(ResultClass::Real)
          .complex_within(1),
      exact("complex", 2)
          .in(kFloats, [](const Point& p) { return Number(p.real(0), p.real(1)); })
          .gives(ResultClass::Complex),
  };
}

const std::vector<Record>& all_records() {
  static const std::vector<Record> kRecords = [] {
    std::vector<Record> records;
    for (const auto& group :
         {arithmetic_records(), function_records(), selection_records(), special_records()}) {
      records.insert(records.end(), group.begin(), group.end());
    }
    return records;
  }();
  return kRecords;
}

}  // namespace stridewise::test
