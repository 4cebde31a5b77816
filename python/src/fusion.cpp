// What stridewise/_fusion.py builds `fuse` from.
#include "caller.h"

namespace stridewise::python {
namespace {

/// The program, and whether the function returned a sequence.
nb::object trace(const nb::callable& function, size_t input_count) {
  Tracer tracer(input_count);
  nb::list inputs;
  for (size_t i = 0; i < input_count; ++i) inputs.append(tracer.value(i));
  const nb::object result = function(*inputs);
  std::vector<Traced> outputs;
  for (const nb::handle output : is_sequence(result) ? result : nb::make_tuple(result)) {
    if (!nb::isinstance<Traced>(output))
      refuse_type("fuse", "a result", output, "computed from the function's inputs");
    outputs.push_back(nb::cast<const Traced&>(output));
  }
  return nb::make_tuple(tracer.finish(outputs), is_sequence(result));
}

}  // namespace

void bind_fusion(nb::module_& module, nb::class_<Traced>& traced) {
  for (const char* method : {"__bool__", "__float__", "__int__"}) {
    traced.def(method, [](const Traced& self) { return static_cast<bool>(self); });
  }
  for (const char* part : {"real", "imag"})
    traced.attr(part) = nb::builtins()["property"](module.attr(part));
  // Makes NumPy leave `array * traced` to us.
  traced.attr("__array_ufunc__") = nb::none();
  traced.attr("__module__") = "stridewise";
  nb::class_<FusedFunction>(module, "_Program")
      .def("__call__",
           [](const FusedFunction& self, const nb::args& inputs, const nb::kwargs& options) {
             return Caller(self.handle(), inputs, options).call();
           })
      .def("infer",
           [](const FusedFunction& self, const nb::args& inputs, const nb::kwargs& options) {
             return Caller(self.handle(), inputs, options).infer();
           });
  module.def("_trace", trace);
}

}  // namespace stridewise::python
