// The module's functions that are not ops: factories, files, promotion and settings.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "module.h"

namespace stridewise::python {
namespace {

bool is_list(nb::handle object) { return is_sequence(object) || PyRange_Check(object.ptr()); }

void flatten(nb::handle data, const Shape& shape, size_t dim, std::vector<Scalar>& values) {
  const bool is_last = dim == shape.size();
  if (is_list(data) ? is_last || static_cast<int64_t>(nb::len(data)) != shape[dim] : !is_last) {
    fail(ErrorCode::Shape, "tensor",
         "the lists are ragged: the first ones have shape {}, and all need it", shape);
  }
  if (is_last) return values.push_back(to_scalar("tensor", data));
  for (const nb::handle item : data) flatten(item, shape, dim + 1, values);
}

FactoryOptions factory_options(std::string_view caller, nb::handle dtype, nb::handle device) {
  return {.dtype = to_dtype(caller, dtype),
          .device = to_device(caller, device),
          .context = current_context()};
}

Tensor from_data(nb::handle data, nb::handle dtype, nb::handle device) {
  const FactoryOptions options = factory_options("tensor", dtype, device);
  std::optional<Tensor> source = try_numpy_scalar(data);
  if (!source) source = try_tensor(data);
  if (source)
    return without_gil(static_cast<double>(source->numel()),
                       [&, target = device.is_none() ? source->device() : options.device] {
                         return copy(*source, {.dtype = options.dtype, .context = options.context})
                             .to(target, options.context);
                       });
  Shape shape;
  for (nb::object first = nb::borrow(data); is_list(first); first = nb::object(first[0])) {
    shape.push_back(static_cast<int64_t>(nb::len(first)));
    if (shape.back() == 0) break;
  }
  std::vector<Scalar> values;
  flatten(data, shape, 0, values);
  return tensor(NestedList::of(shape, std::move(values)), options);
}

Tensor from_bytes(const nb::bytes& data, nb::handle shape, nb::handle dtype) {
  const TensorSpec spec(to_dtype("tensor", dtype).value_or(DType::Float32),
                        to_dims("tensor", shape));
  if (static_cast<size_t>(spec.end_offset()) != data.size()) {
    fail(ErrorCode::Format, "tensor", "got {} bytes, but {} needs {}", data.size(), spec,
         spec.end_offset());
  }
  Tensor result(spec);
  std::copy_n(data.c_str(), data.size(), static_cast<char*>(result.mutable_data_ptr()));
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
        [name = name, factory = factory](const nb::args& sizes, nb::handle dtype,
                                         nb::handle device) {
          const Shape shape = to_dims(name, sizes);
          const FactoryOptions options = factory_options(name, dtype, device);
          return without_gil(static_cast<double>(TensorSpec(DType::Bool, shape).numel()),
                             [&] { return factory(shape, options); });
        },
        arg("shape"), dtype_arg, device_arg);
  }
  module.def(
      "full",
      [](nb::handle shape, nb::handle value, nb::handle dtype, nb::handle device) {
        return full(to_dims("full", shape), to_scalar("full", value),
                    factory_options("full", dtype, device));
      },
      arg("shape"), arg("fill_value"), dtype_arg, nb::kw_only(), device_arg);
  module.def(
      "arange",
      [](nb::handle start, nb::handle end, nb::handle step, nb::handle dtype, nb::handle device) {
        return arange(end.is_none() ? 0 : to_scalar("arange", start),
                      to_scalar("arange", end.is_none() ? start : end), to_scalar("arange", step),
                      factory_options("arange", dtype, device));
      },
      arg("start"), arg("end").none() = nb::none(), arg("step") = 1, nb::kw_only(), dtype_arg,
      device_arg);
  module.def("tensor", from_data, arg("data"), dtype_arg, nb::kw_only(), device_arg,
             "A new tensor with the values of a number, nested lists or a DLPack object.");
  module.def("_from_bytes", from_bytes);
  module.def(
      "load_npy", [](const std::filesystem::path& path) { return load_npy(path); }, arg("path"),
      nb::call_guard<nb::gil_scoped_release>());
  module.def(
      "save_npy",
      [](const std::filesystem::path& path, nb::handle object) {
        const Tensor tensor = to_tensor("save_npy", object);
        const nb::gil_scoped_release released;
        save_npy(path, tensor.to(kCpu, current_context()));
      },
      arg("path"), arg("tensor"));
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
  module.def("set_num_threads", set_num_threads, arg("count"));
  module.def("get_num_threads", get_num_threads);
  module.def("simd_targets", simd_targets);
  module.def("simd_target", simd_target);
  module.def("set_simd_target", set_simd_target, arg("name"));
}

}  // namespace stridewise::python
