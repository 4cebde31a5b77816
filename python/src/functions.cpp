// The module's functions that are not ops: factories, promotion and settings.
#include <nanobind/stl/vector.h>

#include <cmath>
#include <numeric>

#include "module.h"

namespace stridewise::python {
namespace {

/// Takes any sizes, so that it is left to the factory to refuse them.
double elements_in(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, [](double count, int64_t size) {
    return count * static_cast<double>(size);
  });
}

FactoryOptions factory_options(std::string_view caller, nb::handle dtype, nb::handle device) {
  return {.dtype = to_dtype(caller, dtype),
          .device = to_device(caller, device),
          .context = current_context()};
}

Tensor make_tensor(nb::handle data, nb::handle dtype, nb::handle device) {
  const FactoryOptions options = factory_options("tensor", dtype, device);
  // An array stays on its device, unless another one is named.
  const std::optional<Tensor> array =
      PyObject_CheckBuffer(data.ptr()) == 0 || own_tensor(data) != nullptr ? try_tensor(data)
                                                                           : std::nullopt;
  const Tensor source = array ? about_to_copy(*array) : from_data(data, options.dtype);
  const Device target = device.is_none() ? source.device() : options.device;
  return without_gil(static_cast<double>(source.numel()), [&] {
    const CopyOptions cast = {.dtype = options.dtype, .context = options.context};
    return (array ? copy(source, cast) : source).to(target, options.context);
  });
}

Tensor from_bytes(const nb::bytes& data, nb::handle shape, nb::handle dtype) {
  const TensorSpec spec(to_dtype("tensor", dtype).value_or(DType::Float32),
                        to_dims("tensor", shape));
  if (static_cast<size_t>(spec.end_offset()) != data.size()) {
    fail(ErrorCode::Format, "tensor", "got {} bytes, but {} needs {}", data.size(), spec,
         spec.end_offset());
  }
  Tensor result(spec);
  const std::string_view bytes(data.c_str(), data.size());
  without_gil(static_cast<double>(spec.numel()), [&] {
    return bytes.copy(static_cast<char*>(result.mutable_data_ptr()), bytes.size());
  });
  return result;
}

void bind_factories(nb::module_& module) {
  using nb::arg;
  using Factory = Tensor (*)(const Shape&, const FactoryOptions&);
  const auto dtype_arg = arg("dtype").none() = nb::none();
  const auto device_arg = arg("device").none() = nb::none();
  for (const auto& [name, factory] :
       {std::pair<const char*, Factory>("empty", empty), {"zeros", zeros}, {"ones", ones}}) {
    module.def(
        name,
        [name = name, factory = factory](const nb::args& sizes, nb::handle dtype, nb::handle device,
                                         const nb::kwargs& keywords) {
          const Shape shape = to_dims(name, sizes, keywords);
          const FactoryOptions options = factory_options(name, dtype, device);
          return without_gil(elements_in(shape), [&] { return factory(shape, options); });
        },
        arg("sizes"), dtype_arg, device_arg, arg("keywords"));
  }
  const auto make_full = [](nb::handle sizes, nb::handle value, nb::handle dtype,
                            nb::handle device) {
    const Shape shape = to_dims("full", sizes);
    const Scalar number = to_scalar("full", value);
    const FactoryOptions options = factory_options("full", dtype, device);
    return without_gil(elements_in(shape), [&] { return full(shape, number, options); });
  };
  // NumPy calls the first parameter `shape`, and PyTorch `size`.
  for (const char* first : {"shape", "size"})
    module.def("full", make_full, arg(first), arg("fill_value"), dtype_arg, nb::kw_only(),
               device_arg);
  module.def(
      "arange",
      [](nb::handle start, nb::handle end, nb::handle step, nb::handle dtype, nb::handle device) {
        const Scalar first = end.is_none() ? 0 : to_scalar("arange", start);
        const Scalar last = to_scalar("arange", end.is_none() ? start : end);
        const Scalar stride = to_scalar("arange", step);
        const FactoryOptions options = factory_options("arange", dtype, device);
        const double length = std::fabs(last.to<double>() - first.to<double>());
        const double steps = stride.to<double>() != 0 ? length / std::fabs(stride.to<double>()) : 0;
        return without_gil(steps, [&] { return arange(first, last, stride, options); });
      },
      arg("start"), arg("end").none() = nb::none(), arg("step") = 1, nb::kw_only(), dtype_arg,
      device_arg);
  module.def(
      "linspace",
      [](nb::handle start, nb::handle end, int64_t steps, nb::handle dtype, nb::handle device) {
        const Scalar first = to_scalar("linspace", start);
        const Scalar last = to_scalar("linspace", end);
        const FactoryOptions options = factory_options("linspace", dtype, device);
        return without_gil(static_cast<double>(steps),
                           [&] { return linspace(first, last, steps, options); });
      },
      arg("start"), arg("end"), arg("steps"), nb::kw_only(), dtype_arg, device_arg,
      "Evenly spaced values, with both ends included.");
  module.def(
      "eye",
      [](int64_t rows, std::optional<int64_t> columns, nb::handle dtype, nb::handle device) {
        const FactoryOptions options = factory_options("eye", dtype, device);
        return without_gil(static_cast<double>(rows) * static_cast<double>(columns.value_or(rows)),
                           [&] { return eye(rows, columns.value_or(rows), options); });
      },
      arg("n"), arg("m") = nb::none(), nb::kw_only(), dtype_arg, device_arg,
      "A matrix with 1 on its diagonal, and 0 elsewhere.");
  module.def(
      "_empty_like",
      [](nb::handle input, nb::handle dtype, nb::handle device) {
        const FactoryOptions options = factory_options("empty_like", dtype, device);
        return empty_like(
            to_tensor("empty_like", input),
            {.dtype = options.dtype,
             .device = device.is_none() ? std::nullopt : std::optional(options.device),
             .context = options.context});
      },
      arg("input"), dtype_arg, device_arg);
  module.def("tensor", make_tensor, arg("data"), dtype_arg, nb::kw_only(), device_arg,
             "A new tensor with the values of a number, an array, or nested lists of either.");
  module.def("_from_bytes", from_bytes);
}

nb::object common_dtype(const nb::args& objects, std::string_view rules_name) {
  const Rules rules = parse_choice("result_type", "rules", rules_name, kRuleSets);
  std::vector<OperandType> operands;
  for (const nb::handle object : objects) {
    if (const auto strong = rules == Rules::NumPy ? try_numpy_scalar(object) : std::nullopt) {
      operands.push_back(*strong);
    } else if (const std::optional<Scalar> scalar = try_scalar(object)) {
      operands.emplace_back(*scalar);
    } else if (const std::optional<DType> dtype = try_dtype(object)) {
      operands.emplace_back(*dtype);
    } else {
      operands.push_back(to_tensor("result_type", object));
    }
  }
  return to_python(result_type(std::span<const OperandType>(operands), rules));
}

bool is_castable(nb::handle from, nb::handle to, std::string_view casting, std::string_view rules) {
  // nanobind has refused None.
  return can_cast(*to_dtype("can_cast", from), *to_dtype("can_cast", to),
                  parse_choice("can_cast", "casting", casting, kCastings),
                  parse_choice("can_cast", "rules", rules, kRuleSets));
}

}  // namespace

void bind_functions(nb::module_& module) {
  using nb::arg;
  bind_factories(module);
  module.def("result_type", common_dtype, arg("operands"), arg("rules") = "torch",
             "The common dtype of tensors, dtypes and numbers.");
  module.def("can_cast", is_castable, arg("from_"), arg("to"), arg("casting") = "same_kind",
             nb::kw_only(), arg("rules") = "torch");
  module.def("set_reproducible", set_reproducible, arg("on"),
             "Makes the bits of every result depend on the input values alone.");
  module.def("is_reproducible", is_reproducible);
  module.def("set_num_threads", set_num_threads, arg("count"));
  module.def("get_num_threads", get_num_threads);
  module.def("simd_targets", simd_targets);
  module.def("simd_target", simd_target);
  module.def("set_simd_target", set_simd_target, arg("name"));
}

}  // namespace stridewise::python
