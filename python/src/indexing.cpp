// Basic indexing, which gives views. stridewise/_indexing.py has that with tensors and lists.
#include "caller.h"

namespace stridewise::python {
namespace {

bool is_integer(nb::handle item) {
  if (PyIndex_Check(item.ptr()) == 0 || PyBool_Check(item.ptr())) return false;
  if (!nb::hasattr(item, "__len__") || Tracing::stands_for_number(item)) return true;
  const std::optional<Tensor> tensor = try_tensor(item);
  return tensor && tensor->dim() == 0 && kIntegers.contains(tensor->dtype());
}

nb::tuple items_of(nb::handle index) {
  return PyTuple_Check(index.ptr()) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
}

nb::handle advanced_indexing() {
  static const nb::handle kModule = nb::module_::import_("stridewise._indexing").release();
  return kModule;
}

bool is_advanced(const nb::tuple& items) {
  for (const nb::handle item : items) {
    const bool is_plain = PyLong_CheckExact(item.ptr()) || PySlice_Check(item.ptr()) ||
                          item.is_none() || item.is(Py_Ellipsis);
    if (!is_plain && nb::bool_(advanced_indexing().attr("is_advanced")(item))) return true;
  }
  return false;
}

bool is_whole(nb::handle slice) {
  return slice.attr("start").is_none() && slice.attr("stop").is_none() &&
         slice.attr("step").is_none();
}

/// The list that `index` takes, if the items are our own index tensors and leave the other
/// dimensions whole. That spares the Python code.
std::optional<nb::list> ready_indices(const Tensor& source, const nb::tuple& items) {
  int64_t unindexed = source.dim();
  int tensors = 0;
  int ellipses = 0;
  for (const nb::handle item : items) {
    if (const Tensor* index = own_tensor(item)) {
      if (index->dim() == 0 || index->device() != source.device() ||
          !DTypeSet{DType::Bool, DType::Int32, DType::Int64}.contains(index->dtype()))
        return std::nullopt;
      unindexed -= index->dtype() == DType::Bool ? index->dim() : 1;
      ++tensors;
    } else if (item.is(Py_Ellipsis)) {
      ++ellipses;
    } else if (PySlice_Check(item.ptr()) && is_whole(item)) {
      --unindexed;
    } else {
      return std::nullopt;
    }
  }
  if (tensors == 0 || ellipses > 1 || unindexed < 0 || Tracing::current() != nullptr)
    return std::nullopt;
  nb::list indices;
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      for (int64_t i = 0; i < unindexed; ++i) indices.append(nb::none());
    } else {
      indices.append(PySlice_Check(item.ptr()) ? nb::none() : item);
    }
  }
  return indices;
}

Tensor indexed(const Tensor& tensor, const nb::tuple& items) {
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
    } else if (is_integer(item)) {
      view = view.select(dim, to_dims("index", item)[0]);
    } else {
      refuse_type(
          "index", "an index", item,
          "an integer, a slice, None, an ellipsis, or a tensor or list of integers or bools");
    }
  }
  return view;
}

nb::object get_item(nb::pointer_and_handle<Tensor> self, nb::handle index) {
  const nb::tuple items = items_of(index);
  if (const std::optional<nb::list> indices = ready_indices(*self.p, items)) {
    Caller caller(list_ops()[static_cast<size_t>(OpId::index)], false);
    caller.add(self.h);
    caller.add(*indices);
    return caller.call();
  }
  return is_advanced(items) ? advanced_indexing().attr("read")(self.h, items)
                            : nb::cast(indexed(*self.p, items));
}

void set_item(nb::pointer_and_handle<Tensor> self, nb::handle index, nb::handle value) {
  const nb::tuple items = items_of(index);
  is_advanced(items) ? void(advanced_indexing().attr("write")(self.h, items, value))
                     : assign(indexed(*self.p, items), value);
}

int64_t length(const Tensor& tensor) {
  if (tensor.dim() == 0) throw nb::type_error("a 0-d tensor has no length");
  return tensor.size(0);
}

}  // namespace

void assign(const Tensor& view, nb::handle value) {
  const std::optional<Scalar> scalar = try_scalar(value);
  const bool is_traced = nb::isinstance<Traced>(value);
  Tensor source;
  if (!scalar && !is_traced)
    source = is_sequence(value) || PyRange_Check(value.ptr()) ? from_data(value, view.dtype())
                                                              : to_tensor("index", value);
  if (Tracing::current() == nullptr && !is_traced) {
    return without_gil(static_cast<double>(view.numel()), [&] {
      scalar ? view.assign(*scalar, current_context()) : view.assign(source, current_context());
    });
  }
  // The trace has to see the write, so it is made as an op.
  const nb::object out = nb::cast(view);
  Caller caller(find_op("fill"), false);
  caller.add(out);
  caller.add(scalar || is_traced ? nb::borrow(value) : nb::cast(source));
  caller.add("out", out);
  caller.call();
}

void bind_indexing(TensorClass& tensor) {
  tensor.def("__getitem__", get_item, nb::arg("index").none())
      .def("__setitem__", set_item, nb::arg("index").none(), nb::arg("value"))
      .def("__len__", length)
      .def("__iter__", [](nb::pointer_and_handle<Tensor> self) {
        const nb::dict builtins = nb::builtins();
        return builtins["map"](self.h.attr("__getitem__"), builtins["range"](length(*self.p)));
      });
}

}  // namespace stridewise::python
