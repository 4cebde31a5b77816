// Basic indexing, which gives views.
#include "module.h"

namespace stridewise::python {
namespace {

Tensor indexed(const Tensor& tensor, nb::handle index) {
  const nb::tuple items =
      PyTuple_Check(index.ptr()) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
  int64_t unindexed = tensor.dim();
  int ellipses = 0;
  for (const nb::handle item : items) {
    ellipses += item.is(Py_Ellipsis) ? 1 : 0;
    unindexed -= item.is_none() || item.is(Py_Ellipsis) ? 0 : 1;
  }
  if (unindexed < 0)
    fail(ErrorCode::Index, "index", "there are too many indices for shape {}", tensor.shape());
  if (ellipses > 1) fail(ErrorCode::Index, "index", "there may be only one ellipsis");

  Tensor view = tensor;
  int64_t dim = 0;
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      dim += unindexed;
    } else if (item.is_none()) {
      view = view.unsqueeze(dim++);
    } else if (PySlice_Check(item.ptr())) {
      Py_ssize_t start = 0;
      Py_ssize_t end = 0;
      Py_ssize_t step = 0;
      if (PySlice_Unpack(item.ptr(), &start, &end, &step) != 0) throw nb::python_error();
      view = view.slice(dim++, start, end, step);
    } else if (PyIndex_Check(item.ptr()) != 0 && !PyBool_Check(item.ptr()) &&
               !nb::hasattr(item, "__len__")) {
      view = view.select(dim, to_dims("index", item)[0]);
    } else {
      refuse_type("index", "an index", item, "an integer, a slice, None or an ellipsis");
    }
  }
  return view;
}

void assign(const Tensor& tensor, nb::handle index, nb::handle value) {
  const Tensor view = indexed(tensor, index);
  const std::optional<Scalar> scalar = try_scalar(value);
  const Tensor source = scalar ? Tensor() : to_tensor("index", value);
  without_gil(static_cast<double>(view.numel()), [&] {
    return scalar ? fill_(view, *scalar, {.context = current_context()})
                  : copy(source, {.out = view, .context = current_context()});
  });
}

int64_t length(const Tensor& tensor) {
  if (tensor.dim() == 0) throw nb::type_error("a 0-d tensor has no length");
  return tensor.size(0);
}

}  // namespace

void bind_indexing(TensorClass& tensor) {
  tensor.def("__getitem__", indexed, nb::arg("index").none())
      .def("__setitem__", assign, nb::arg("index").none(), nb::arg("value"))
      .def("__len__", length)
      .def("__iter__", [](nb::pointer_and_handle<Tensor> self) {
        const nb::dict builtins = nb::builtins();
        return builtins["map"](self.h.attr("__getitem__"), builtins["range"](length(*self.p)));
      });
}

}  // namespace stridewise::python
