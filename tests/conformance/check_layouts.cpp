#include <fmt/format.h>

#include <utility>

#include "conformance/checks.h"
#include "conformance/guarded.h"
#include "conformance/samples.h"
#include "support/thread_executor.h"

namespace stridewise::test {
namespace {

void copy_element(const Tensor& to, int64_t to_index, const Tensor& from, int64_t from_index) {
  std::memcpy(address_of(to, to_index), address_of(from, from_index), itemsize(to.dtype()));
}

/// Fills `to` with the elements of `from`, from `first` on and around again.
Tensor cycled(const Tensor& to, const Tensor& from, int64_t first) {
  for (int64_t i = 0; i < to.numel(); ++i) copy_element(to, i, from, (first + i) % from.numel());
  return to;
}

class LayoutCheck {
 public:
  LayoutCheck(const Record& record, const Backend& backend, DType dtype, LayoutTrials trials,
              Failures& failures)
      : record_(record),
        backend_(backend),
        dtype_(dtype),
        trials_(trials),
        failures_(failures),
        random_(index_of(dtype)) {
    // Edge values are mixed in, so that rare lanes have usual neighbours.
    std::vector<Point> points = random_points(record, dtype, random_, 1024);
    const std::vector<Point> edges = edge_points(record, dtype);
    for (Point& point : points) {
      if (!edges.empty() && random_.chance(0.08))
        point = edges[random_.integer(0, std::ssize(edges) - 1)];
    }
    inputs_ = to_inputs(record, dtype, points);
    results_ = backend.run(record, {inputs_});
  }

  void run() {
    for (int64_t length = 0; length <= 200; length += trials_.length_step)
      check_run(length, length % 2 == 0, {});
    for (int64_t length = 1; length <= 200; length += 2 * trials_.length_step)
      check_run(length, true, {});
    ThreadExecutor executor(3);
    check_run(trials_.longest, true, {.executor = &executor});
    for (int trial = 0; trial < 12; ++trial) check_layout();
  }

 private:
  void expect(bool holds, std::string_view what) {
    if (!holds && !std::exchange(failed_, true))
      failures_.push_back(fmt::format("{}: {}", name(dtype_), what));
  }

  void expect_bits(const Tensor& actual, const Tensor& expected, const std::string& what) {
    const int64_t size = itemsize(actual.dtype());
    for (int64_t i = 0; i < actual.numel(); ++i) {
      if (std::memcmp(address_of(actual, i), address_of(expected, i), size) == 0) continue;
      if (trials_.are_nans_alike && identical(read(actual, i), read(expected, i))) continue;
      return expect(false, fmt::format("{}, element {} is {} but otherwise {}", what, i,
                                       describe(read(actual, i)), describe(read(expected, i))));
    }
  }

  Tensor place(size_t operand, const TensorSpec& spec, bool at_end) {
    return memory_[operand].place(
        spec,
        at_end ? std::nullopt : std::optional(random_.integer(0, 1) * random_.integer(0, 63)));
  }

  void check_run(int64_t length, bool at_end, const Context& context) {
    const int64_t first = random_.integer(0, results_.numel() - 1);
    Call call = {
        .inputs = {}, .out = place(3, {results_.dtype(), {length}}, at_end), .context = context};
    for (const Value& input : inputs_) {
      const Tensor& all = input.tensor();
      call.inputs.emplace_back(
          cycled(place(call.inputs.size(), {all.dtype(), {length}}, at_end), all, first));
    }
    const Tensor out = backend_.run(record_, call);
    expect_bits(out, cycled(Tensor(out.spec()), results_, first),
                fmt::format("at length {}", length));
    expect(memory_[3].only_changed(out), fmt::format("length {} writes outside out", length));
  }

  void check_layout() {
    const Shape shape = random_.shape(1500);
    Call call = {.inputs = {},
                 .out = place(3, {results_.dtype(), shape, random_.strides(shape)}, true)};
    Call plain;
    std::string layouts = "with out " + to_string(call.out->spec());
    for (const Value& input : inputs_) {
      const Shape own = call.inputs.empty() ? shape : random_.broadcastable(shape);
      const TensorSpec spec(input.tensor().dtype(), own, random_.strides(own));
      const Tensor placed = cycled(place(call.inputs.size(), spec, random_.chance(0.7)),
                                   input.tensor(), random_.integer(0, 999));
      call.inputs.emplace_back(placed);
      plain.inputs.emplace_back(
          placed.numel() == 0
              ? placed.expand(shape)
              : cycled(Tensor(TensorSpec(spec.dtype(), shape)), placed.expand(shape), 0));
      layouts.append(", ").append(to_string(spec));
    }
    const Tensor expected = backend_.run(record_, plain);
    expect_bits(backend_.run(record_, call), expected, layouts);
    expect(memory_[3].only_changed(*call.out), layouts + " writes outside out");

    const Tensor last = call.inputs.back().tensor();
    if (record_.inputs > 1 && last.numel() == 1 && read(last, 0).real() >= 0)
      call.inputs.back() = last.item();
    call.out = call.inputs[0].tensor().dtype() == results_.dtype()
                   ? std::optional(call.inputs[0].tensor())
                   : std::nullopt;
    expect_bits(backend_.run(record_, call), expected, "in place or with a scalar, " + layouts);
  }

  const Record& record_;
  const Backend& backend_;
  DType dtype_;
  LayoutTrials trials_;
  Failures& failures_;
  Random random_;
  std::vector<Value> inputs_;
  Tensor results_;
  /// For up to three inputs, then `out`.
  std::array<Guarded, 4> memory_;
  bool failed_ = false;
};

}  // namespace

Failures check_layouts(const Record& record, const Backend& backend, LayoutTrials trials) {
  Failures failures;
  for (const DType dtype : record.dtypes)
    LayoutCheck(record, backend, dtype, trials, failures).run();
  return failures;
}

}  // namespace stridewise::test
