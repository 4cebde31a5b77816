// The catalogue's ops as functions, methods and operators. They use Python's vectorcall directly,
// since packing the arguments in a tuple and a dict would cost more than a small call does.
#include <cmath>
#include <deque>

#include "module.h"

namespace stridewise::python {
namespace {

using Kind = Parameter::Kind;

/// The named tuple that each op with several results returns.
std::array<nb::handle, kOpCount> result_types;

std::string_view text_of(nb::handle string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

/// Gathers the arguments of one call, and makes it.
class Caller {
 public:
  Caller(const OpHandle& op, bool numpy_rules)
      : op_(op), schema_(op.schemas().front()), numpy_rules_(numpy_rules) {}

  void add(nb::handle object) {
    const size_t index = positional_.size();
    append(positional_, object,
           index < schema_.parameters.size() ? &schema_.parameters[index] : nullptr);
  }

  void add(std::string_view name, nb::handle object) {
    if (name == "out") return add_outs(object);
    const auto found = std::find_if(schema_.parameters.begin(), schema_.parameters.end(),
                                    [&](const Parameter& p) { return p.name == name; });
    append(keywords_, object, found != schema_.parameters.end() ? &*found : nullptr, name);
  }

  nb::object call() {
    Results results = without_gil(elements_, [&] { return op_(positional_, keywords_); });
    if (results.size() == 1) return wrap(results[0], outs_[0]);
    nb::list items;
    for (size_t i = 0; i < results.size(); ++i) items.append(wrap(results[i], outs_[i]));
    return result_types[static_cast<size_t>(op_.op().id)](*items);
  }

 private:
  void add_outs(nb::handle object) {
    const size_t count = schema_.results.size();
    if (object.is_none()) return;
    if (count > 1 && (!(PyTuple_Check(object.ptr()) || PyList_Check(object.ptr())) ||
                      nb::len(object) != count)) {
      refuse_type(op_.name(), "out", object, fmt::format("a tuple of {} tensors", count));
    }
    for (size_t i = 0; i < count; ++i) {
      outs_.at(i) = count == 1 ? nb::borrow(object) : object[i];
      append(keywords_, outs_[i], nullptr, schema_.results[i]);
    }
  }

  void append(auto& list, nb::handle object, const Parameter* parameter, auto... name) {
    if (const Tensor* tensor = own_tensor(object)) {
      list.emplace_back(name..., counted(*tensor));
    } else {
      list.emplace_back(name..., convert(object, parameter));
    }
  }

  /// Without a parameter, or for the wrong kind, it converts as it can and the binding refuses.
  Value convert(nb::handle object, const Parameter* parameter) {
    if (object.is_none()) return {};
    const Kind kind = parameter != nullptr ? parameter->kind : Kind::Scalar;
    if (kind == Kind::DType) return *to_dtype(op_.name(), object);
    if (PyUnicode_Check(object.ptr())) return text_of(object);
    if (numpy_rules_ && (kind == Kind::Tensor || kind == Kind::TensorOrScalar)) {
      if (std::optional<Tensor> strong = try_numpy_scalar(object)) return *std::move(strong);
    }
    if (const std::optional<Scalar> scalar = try_scalar(object)) return *scalar;
    if (const std::optional<Tensor> tensor = try_dlpack(object)) return counted(*tensor);
    if (const std::optional<DType> dtype = try_dtype(object)) return *dtype;
    refuse_type(op_.name(), parameter != nullptr ? parameter->name : "an argument", object,
                "a Tensor, a DLPack object, a number, a dtype or a str");
  }

  /// Keeps an upper bound on the elements of the broadcast.
  const Tensor& counted(const Tensor& tensor) {
    if (tensor.shape() == last_shape_) return tensor;
    elements_ *= static_cast<double>(tensor.numel());
    last_shape_ = tensor.shape();
    return tensor;
  }

  static nb::object wrap(const Value& result, const nb::object& out) {
    if (const auto* flag = result.get_if<Scalar>()) return to_python(*flag);
    if (out.is_valid() && own_tensor(out) != nullptr) return out;
    nb::object made = nb::inst_alloc(tensor_type);
    new (nb::inst_ptr<Tensor>(made)) Tensor(result.tensor());
    nb::inst_mark_ready(made);
    return made;
  }

  const OpHandle& op_;
  const Schema& schema_;
  bool numpy_rules_;
  detail::SmallVector<Value, 5> positional_;
  detail::SmallVector<Keyword, 8> keywords_;
  std::array<nb::object, 2> outs_;
  double elements_ = 1;
  Shape last_shape_;
};

enum class Form { Function, Method, InPlace };

PyObject* vectorcall(size_t index, Form form, PyObject* self, PyObject* const* arguments,
                     Py_ssize_t count, PyObject* names) noexcept {
  try {
    const OpHandle& op = list_ops()[index];
    const Py_ssize_t named = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
    bool numpy_rules = false;
    for (Py_ssize_t i = 0; i < named; ++i) {
      PyObject* value = arguments[count + i];
      numpy_rules = numpy_rules || (PyUnicode_Check(value) && text_of(value) == name(Rules::NumPy));
    }
    Caller caller(op, numpy_rules);
    if (form != Form::Function) caller.add(self);
    for (Py_ssize_t i = 0; i < count; ++i) caller.add(arguments[i]);
    for (Py_ssize_t i = 0; i < named; ++i)
      caller.add(text_of(PyTuple_GET_ITEM(names, i)), arguments[count + i]);
    if (form == Form::InPlace) caller.add("out", self);
    return caller.call().release().ptr();
  } catch (...) {
    raise_current();
    return nullptr;
  }
}

template <Form kForm, size_t kIndex>
PyObject* entry(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  return vectorcall(kIndex, kForm, self, arguments, count, names);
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
  made.doc = fmt::format("{}\n\n{}\n\nIt also takes strategy, casting and rules by name.",
                         to_string(op), op.op().summary);
  const auto function = reinterpret_cast<void (*)()>(kEntries[static_cast<size_t>(op.op().id)]);
  made.method = {made.name.c_str(), reinterpret_cast<PyCFunction>(function),
                 METH_FASTCALL | METH_KEYWORDS, made.doc.c_str()};
  return &made.method;
}

void bind_op(nb::module_& module, TensorClass& tensor, const OpHandle& op,
             const std::string& name) {
  const auto add_method = [&](PyMethodDef* method) {
    tensor.attr(method->ml_name) =
        nb::steal(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(tensor.ptr()), method));
  };
  module.attr(name.c_str()) = nb::steal(PyCFunction_NewEx(
      define<Form::Function>(op, name), module.ptr(), nb::str("stridewise").ptr()));
  if (op.op().signature.is_method) add_method(define<Form::Method>(op, name));
  if (op.op().signature.has_in_place) add_method(define<Form::InPlace>(op, name + "_"));
}

void bind_result_type(nb::module_& module, const OpHandle& op) {
  nb::list fields;
  for (const std::string_view result : op.schemas().front().results) fields.append(result);
  const std::string name = fmt::format("{}_result", op.name());
  nb::object type = nb::module_::import_("collections")
                        .attr("namedtuple")(name, fields, nb::arg("module") = "stridewise");
  module.attr(name.c_str()) = type;
  result_types[static_cast<size_t>(op.op().id)] = type.release();
}

/// `prefix` is "r" for the reflected operator, and "i" for the one in place.
void bind_operator(TensorClass& tensor, std::string_view prefix, const char* symbol,
                   const char* name) {
  const auto function = [op = &find_op(name), prefix](nb::handle self, nb::handle other) {
    if (own_tensor(other) == nullptr && !try_scalar(other) && !nb::hasattr(other, "__dlpack__"))
      return nb::borrow(Py_NotImplemented);
    Caller caller(*op, false);
    caller.add(prefix == "r" ? other : self);
    caller.add(prefix == "r" ? self : other);
    if (prefix == "i") caller.add("out", self);
    return caller.call();
  };
  tensor.def(fmt::format("__{}{}__", prefix, symbol).c_str(), function, nb::arg("other").none());
}

void bind_operators(TensorClass& tensor) {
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

void bind_ops(nb::module_& module, TensorClass& tensor) {
  for (const OpHandle& op : list_ops()) {
    bind_op(module, tensor, op, std::string(op.name()));
    for (const std::string_view alias : op.aliases())
      bind_op(module, tensor, op, std::string(alias));
    if (op.schemas().front().results.size() > 1) bind_result_type(module, op);
  }
  bind_operators(tensor);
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
  module.def(
      "call",
      [scope = nb::handle(module)](std::string_view name, const nb::args& arguments,
                                   const nb::kwargs& keywords) {
        return scope.attr(std::string(find_op(name).name()).c_str())(*arguments, **keywords);
      },
      "Calls an op by its name or an alias.");
}

}  // namespace stridewise::python
