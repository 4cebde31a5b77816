// The Tensor class: properties, conversions and views.
#include "module.h"

namespace stridewise::python {
namespace {

double elements(const Tensor& tensor) { return static_cast<double>(tensor.numel()); }

Tensor on_cpu(const Tensor& tensor) { return tensor.to(kCpu, current_context()); }

nb::object to_list(const Tensor& tensor, const std::byte* first, size_t dim) {
  if (dim == tensor.shape().size()) return to_python(Scalar::load(tensor.dtype(), first));
  const int64_t step = tensor.numel() == 0 || tensor.shape()[dim] == 1
                           ? 0
                           : tensor.strides()[dim] * itemsize(tensor.dtype());
  nb::list items;
  for (int64_t i = 0; i < tensor.shape()[dim]; ++i)
    items.append(to_list(tensor, first + i * step, dim + 1));
  return nb::borrow(items);
}

nb::bytes to_bytes(const Tensor& tensor) {
  const Tensor dense = without_gil(elements(tensor), [&] { return on_cpu(tensor).contiguous(); });
  return nb::bytes(dense.data_ptr(), static_cast<size_t>(dense.spec().end_offset()));
}

std::string represent(const Tensor& tensor) {
  synchronize(tensor.device(), current_context());
  std::string text = to_string(tensor);
  for (const std::string_view word : {"true", "false"}) {
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at))
      text[at] += 'A' - 'a';
  }
  return text;
}

/// A method that is a function of the module too, where it takes any DLPack object.
template <class... Arguments, class Function, class... Extra>
void def_both(nb::module_& module, TensorClass& tensor, const char* name, Function function,
              const Extra&... extra) {
  tensor.def(
      name,
      [function](const Tensor& self, Arguments... arguments) {
        return std::invoke(function, self, arguments...);
      },
      extra...);
  module.def(
      name,
      [function, name](nb::handle input, Arguments... arguments) {
        return std::invoke(function, to_tensor(name, input), arguments...);
      },
      nb::arg("input"), extra...);
}

void bind_views(nb::module_& module, TensorClass& tensor) {
  using nb::arg;
  def_both<int64_t, int64_t>(module, tensor, "select", &Tensor::select, arg("dim"), arg("index"));
  def_both<int64_t, int64_t>(module, tensor, "transpose", &Tensor::transpose, arg("dim0"),
                             arg("dim1"));
  def_both<std::optional<int64_t>>(module, tensor, "squeeze", &Tensor::squeeze,
                                   arg("dim") = nb::none());
  def_both<int64_t>(module, tensor, "unsqueeze", &Tensor::unsqueeze, arg("dim"));
  def_both<>(module, tensor, "contiguous", [](const Tensor& self) {
    return without_gil(elements(self), [&] { return self.contiguous(current_context()); });
  });
  const auto with_dims = [](const char* name, auto method) {
    return [=](const Tensor& self, const nb::args& values) {
      const Dims dims = to_dims(name, values);
      if constexpr (std::is_invocable_v<decltype(method), Tensor, Dims>) {
        return (self.*method)(dims);
      } else {
        return without_gil(elements(self), [&] { return (self.*method)(dims, current_context()); });
      }
    };
  };
  const auto def_with_dims = [&](const char* name, auto method) {
    def_both<const nb::args&>(module, tensor, name, with_dims(name, method), arg("dims"));
  };
  def_with_dims("permute", &Tensor::permute);
  def_with_dims("expand", &Tensor::expand);
  def_with_dims("reshape", &Tensor::reshape);
  def_with_dims("flip", &Tensor::flip);
  tensor.def("view", with_dims("view", &Tensor::view))
      .def("as_read_only", &Tensor::as_read_only)
      .def_prop_ro("T", &Tensor::transposed);
}

void bind_numbers(TensorClass& tensor) {
  const auto item = [](const Tensor& self) {
    return to_python(self.numel() == 1 ? on_cpu(self).item() : self.item());
  };
  for (const auto& [method, type] : {std::pair("__bool__", "bool"),
                                     {"__int__", "int"},
                                     {"__float__", "float"},
                                     {"__complex__", "complex"}}) {
    tensor.def(method, [item, type = type](const Tensor& self) {
      return nb::builtins()[type](item(self));
    });
  }
  tensor.def("item", item).def("__index__", [item](const Tensor& self) {
    if (!kIntegers.contains(self.dtype()) || self.numel() != 1) {
      fail(ErrorCode::DType, "index", "the tensor is {}, but must be one integer", self.spec());
    }
    return item(self);
  });
}

}  // namespace

void bind_tensor(nb::module_& module, TensorClass& tensor) {
  const auto shape = [](const Tensor& self) { return to_python(self.shape()); };
  tensor.def_prop_ro("shape", shape)
      .def_prop_ro("dtype", [](const Tensor& self) { return to_python(self.dtype()); })
      .def_prop_ro("device", [](const Tensor& self) { return to_string(self.device()); })
      .def_prop_ro("ndim", &Tensor::dim)
      .def("dim", &Tensor::dim)
      .def("numel", &Tensor::numel)
      .def("size", shape)
      .def("size", &Tensor::size, nb::arg("dim"))
      .def(
          "stride", [](const Tensor& self) { return to_python(self.strides()); }, "In elements.")
      .def("stride", &Tensor::stride, nb::arg("dim"))
      .def("data_ptr",
           [](const Tensor& self) { return reinterpret_cast<uintptr_t>(self.data_ptr()); })
      .def("is_contiguous", &Tensor::is_contiguous)
      .def("is_read_only", &Tensor::is_read_only)
      .def("tolist",
           [](const Tensor& self) {
             const Tensor elements = on_cpu(self);
             return to_list(elements, static_cast<const std::byte*>(elements.data_ptr()), 0);
           })
      .def("tobytes", to_bytes, "The elements in row-major order.")
      .def(
          "copy_",
          [](nb::pointer_and_handle<Tensor> self, nb::handle source) {
            const Tensor from = to_tensor("copy_", source);
            without_gil(elements(*self.p),
                        [&] { return copy(from, {.out = *self.p, .context = current_context()}); });
            return nb::borrow(self.h);
          },
          nb::arg("source"))
      .def("__repr__", represent)
      .def("__hash__",
           [](const Tensor& self) { return reinterpret_cast<uintptr_t>(&self) / alignof(Tensor); })
      .def("__reduce__", [](nb::handle self) {
        return nb::module_::import_("stridewise._pickling").attr("_reduce_tensor")(self);
      });
  // As in PyTorch and NumPy, these two ops are properties.
  for (const char* part : {"real", "imag"}) {
    tensor.attr(part) = nb::builtins()["property"](module.attr(part));
    nb::delattr(tensor, formatted("{}_", part).c_str());
  }
  bind_numbers(tensor);
  bind_views(module, tensor);
}

}  // namespace stridewise::python
