// The catalogue's ops as functions, methods and operators. They use Python's vectorcall directly,
// since packing the arguments in a tuple and a dict would cost more than a small call does.

#include <deque>

#include "caller.h"

namespace stridewise::python {
namespace {

enum class Form { Function, Method, InPlace };

PyObject* vectorcall(size_t index, Form form, PyObject* self, PyObject* const* arguments,
                     Py_ssize_t count, PyObject* names) noexcept {
  try {
    const OpHandle& op = list_ops()[index];
    const Py_ssize_t named = names != nullptr ? NB_TUPLE_GET_SIZE(names) : 0;
    bool numpy_rules = false;
    for (Py_ssize_t i = 0; i < named; ++i)
      numpy_rules = numpy_rules || names_numpy(arguments[count + i]);
    Caller caller(op, numpy_rules);
    if (form != Form::Function) caller.add(self);
    for (Py_ssize_t i = 0; i < count; ++i) caller.add(arguments[i]);
    for (Py_ssize_t i = 0; i < named; ++i)
      caller.add(text_of(NB_TUPLE_GET_ITEM(names, i)), arguments[count + i]);
    if (form == Form::InPlace) caller.add("out", self);
    return caller.call_like_torch().release().ptr();
  } catch (...) {
    raise_current();
    return nullptr;
  }
}

template <Form kForm, size_t kIndex>
PyObject* entry(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  return vectorcall(kIndex, kForm, self, arguments, count, names);
}

std::string documentation_of(const OpHandle& handle) {
  const Op& op = handle.op();
  const TypeRule& rule = op.forms.front().rule;
  const bool lifts =
      rule.integers == IntegerInputs::ToFloat || rule.integers == IntegerInputs::ToQuotient;
  const std::string bound =
      op.ulp_bound == 0 ? "0 ULP, so the result is exact" : formatted("{} ULP", op.ulp_bound);
  return formatted(
      "{}\n\n{}\n\nComputes in: {}.{}\nError bound: {}.\n\nIt also takes strategy, casting and "
      "rules by name.",
      to_string(handle), op.summary, compute_dtypes(rule, Rules::Torch),
      lifts ? " Bools and integers become floats." : "", bound);
}

/// Python keeps pointers into a definition for as long as the process lives.
template <Form kForm>
PyMethodDef* define(const OpHandle& op, const std::string& name) {
  struct Definition {
    std::string name;
    std::string doc;
    PyMethodDef method;
  };
  static constexpr auto kEntries = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{entry<kForm, kIndex>...};
  }
  (std::make_index_sequence<kOpCount>());
  static auto* const kDefinitions = new std::deque<Definition>();
  Definition& made = kDefinitions->emplace_back();
  made.name = name;
  made.doc = documentation_of(op);
  const auto function = reinterpret_cast<void (*)()>(kEntries[static_cast<size_t>(op.op().id)]);
  made.method = {made.name.c_str(), reinterpret_cast<PyCFunction>(function),
                 METH_FASTCALL | METH_KEYWORDS, made.doc.c_str()};
  return &made.method;
}

void bind_op(nb::module_& module, TensorClass& tensor, nb::handle traced, const OpHandle& op,
             const std::string& name) {
  const auto add_method = [](nb::handle type, PyMethodDef* method) {
    type.attr(method->ml_name) =
        nb::steal(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), method));
  };
  module.attr(name.c_str()) = nb::steal(PyCFunction_NewEx(
      define<Form::Function>(op, name), module.ptr(), nb::str("stridewise").ptr()));
  if (op.op().signature.is_method) {
    PyMethodDef* method = define<Form::Method>(op, name);
    for (const nb::handle type : {nb::handle(tensor), traced}) add_method(type, method);
  }
  if (op.op().signature.has_in_place) {
    PyMethodDef* method = define<Form::InPlace>(op, name + "_");
    for (const nb::handle type : {nb::handle(tensor), traced}) add_method(type, method);
  }
}

/// A function that takes an op's name and then its arguments.
auto by_name(nb::object (Caller::*finish)()) {
  return [finish](std::string_view name, const nb::args& arguments, const nb::kwargs& keywords) {
    return (Caller(find_op(name), arguments, keywords).*finish)();
  };
}

/// `prefix` is "r" for the reflected operator, and "i" for the one in place.
void bind_operator(auto& tensor, std::string_view prefix, const char* symbol, const char* name) {
  const auto function = [op = &find_op(name), prefix](nb::handle self, nb::handle other) {
    if (own_tensor(other) == nullptr && !try_scalar(other) && !nb::isinstance<Traced>(other) &&
        !nb::hasattr(other, "__dlpack__"))
      return nb::borrow(Py_NotImplemented);
    // `n += 1` gives a number a new value, and writes nothing.
    if (prefix == "i" && Tracing::stands_for_number(self)) return nb::borrow(Py_NotImplemented);
    Caller caller(*op, false);
    caller.add(prefix == "r" ? other : self);
    caller.add(prefix == "r" ? self : other);
    if (prefix == "i") caller.add("out", self);
    return caller.call();
  };
  tensor.def(formatted("__{}{}__", prefix, symbol).c_str(), function, nb::arg("other").none());
}

void bind_operators(auto& tensor) {
  using Names = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [symbol, name] : Names{{"add", "add"},
                                          {"sub", "sub"},
                                          {"mul", "mul"},
                                          {"truediv", "div"},
                                          {"floordiv", "floor_divide"},
                                          {"mod", "remainder"},
                                          {"pow", "pow"},
                                          {"and", "bitwise_and"},
                                          {"or", "bitwise_or"},
                                          {"xor", "bitwise_xor"},
                                          {"lshift", "bitwise_left_shift"},
                                          {"rshift", "bitwise_right_shift"}}) {
    for (const char* prefix : {"", "r", "i"}) bind_operator(tensor, prefix, symbol, name);
  }
  for (const char* name : {"eq", "ne", "lt", "le", "gt", "ge"})
    bind_operator(tensor, "", name, name);
  for (const auto& [method, name] : Names{{"__neg__", "neg"},
                                          {"__pos__", "positive"},
                                          {"__abs__", "abs"},
                                          {"__invert__", "bitwise_not"}}) {
    tensor.attr(method) = tensor.attr(name);
  }
}

}  // namespace

void bind_ops(nb::module_& module, TensorClass& tensor, nb::class_<Traced>& traced) {
  for (const OpHandle& op : list_ops()) {
    bind_op(module, tensor, traced, op, std::string(op.name()));
    for (const std::string_view alias : op.aliases())
      bind_op(module, tensor, traced, op, std::string(alias));
    if (op.schemas().front().results.size() > 1) bind_result_type(module, op);
  }
  bind_operators(tensor);
  bind_operators(traced);
  module.def(
      "list_ops",
      [] {
        nb::list names;
        for (const OpHandle& op : list_ops()) names.append(op.name());
        return names;
      },
      "The name of every op, without aliases.");
  module.def(
      "schema", [](std::string_view name) { return to_string(find_op(name)); }, nb::arg("name"),
      "An op's overloads, a line each.");
  module.def("call", by_name(&Caller::call),
             "Calls an op by its name or an alias, and returns every result of its schema.");
  module.def("infer", by_name(&Caller::infer),
             "The TensorSpec of each result that `call` would give. Specs may stand for tensors.");
  module.def("prepare", by_name(&Caller::prepare),
             "Compiles that call once, for any tensors with the same specs.");
}

}  // namespace stridewise::python
