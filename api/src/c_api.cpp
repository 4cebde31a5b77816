#include "stridewise/c_api.h"

#include "stridewise/calls.h"
#include "stridewise/detail/fail.h"
#include "stridewise/threads.h"

// NOLINTNEXTLINE(readability-identifier-naming): the C header names it.
struct sw_op {
  const stridewise::OpHandle& handle;
  std::string name;
  std::string schema;
};

namespace stridewise {
namespace {

using detail::fail;

static_assert(SW_MAX_DIMS == kMaxDims && SW_COMPLEX128 == index_of(DType::Complex128));
static_assert(SW_ERROR_SIGNATURE == static_cast<int>(ErrorCode::Signature));

template <class... Arguments>
[[noreturn]] void refuse(std::string_view caller, fmt::string_view format,
                         const Arguments&... arguments) {
  fail(ErrorCode::InvalidArgument, caller, format, arguments...);
}

sw_status report(sw_error* error, sw_status status, std::string_view message) noexcept {
  if (error != nullptr && error->struct_size >= sizeof(sw_error)) {
    error->message[message.copy(error->message, sizeof error->message - 1)] = '\0';
  }
  return status;
}

template <class Body>
sw_status guarded(sw_error* error, Body body) noexcept {
  try {
    body();
    return report(error, SW_OK, "");
  } catch (const Error& refusal) {
    return report(error, static_cast<sw_status>(refusal.code()), refusal.what());
  } catch (const std::bad_alloc&) {
    return report(error, SW_ERROR_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& other) {
    return report(error, SW_ERROR_OTHER, other.what());
  } catch (...) {
    return report(error, SW_ERROR_OTHER, "an exception of unknown type");
  }
}

const std::vector<sw_op>& c_ops() {
  // Never destroyed, like the handles.
  static const auto* const kOps = new std::vector<sw_op>([] {
    std::vector<sw_op> ops;
    for (const OpHandle& op : list_ops())
      ops.push_back({op, std::string(op.name()), to_string(op)});
    return ops;
  }());
  return *kOps;
}

/// Element `index` of the caller's array, whose structs may be longer than this version's.
template <class Struct>
Struct& checked(std::string_view caller, std::string_view what, Struct* array, size_t index = 0) {
  constexpr size_t kLargest = 4096;
  if (array == nullptr) refuse(caller, "got NULL, but needs {}", what);
  const size_t size = array->struct_size;
  if (size < sizeof(Struct) || size > kLargest || size % alignof(Struct) != 0) {
    refuse(caller, "the struct_size of {} is {}, but must be its sizeof, {} in this version", what,
           size, sizeof(Struct));
  }
  const char* bytes = reinterpret_cast<const char*>(array) + index * size;
  if (std::any_of(bytes + sizeof(Struct), bytes + size, [](char byte) { return byte != 0; })) {
    refuse(caller, "{} sets fields that ABI version {} lacks", what, SW_ABI_VERSION);
  }
  return *reinterpret_cast<Struct*>(const_cast<char*>(bytes));
}

/// Reads the caller's structs. Messages start with the op's name.
class Reader {
 public:
  Reader(const sw_op* op, bool with_data) : with_data_(with_data) {
    if (op == nullptr) refuse(with_data ? "sw_call" : "sw_infer", "the op is NULL");
    caller_ = op->name;
  }

  void add_arguments(const sw_value* arguments, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      const sw_value& argument = checked(caller_, "an sw_value", arguments, i);
      if (argument.name != nullptr) {
        keywords.emplace_back(argument.name, read(argument));
      } else if (keywords.empty()) {
        positional.emplace_back(read(argument));
      } else {
        refuse(caller_, "argument {} has no name, but follows one that has", i);
      }
    }
  }

  Value read(const sw_value& value) const {
    switch (value.kind) {
      case SW_KIND_NONE: return {};
      case SW_KIND_TENSOR: return read(checked(caller_, "an sw_tensor", value.as.tensor));
      case SW_KIND_BOOL: return value.as.integer != 0;
      case SW_KIND_INT: return value.as.integer;
      case SW_KIND_UINT: return value.as.unsigned_integer;
      case SW_KIND_FLOAT: return value.as.parts[0];
      case SW_KIND_COMPLEX: return Complex<double>{value.as.parts[0], value.as.parts[1]};
      case SW_KIND_DTYPE: return read_dtype(value.as.integer);
      case SW_KIND_STRING:
        if (value.as.string == nullptr)
          refuse(caller_, "a string is NULL; sw_none() stands for no value");
        return value.as.string;
      case SW_KIND_INTS: {
        const auto [data, count] = value.as.integers;
        if (count > kMaxDims || (count > 0 && data == nullptr))
          refuse(caller_, "a list has {} integers, but needs at most {} and a pointer to them",
                 count, kMaxDims);
        return Dims(data, data + count);
      }
      default: refuse(caller_, "a value's kind is {}, which is no SW_KIND", value.kind);
    }
  }

  detail::SmallVector<Value, 6> positional;
  detail::SmallVector<Keyword, 10> keywords;

 private:
  DType read_dtype(int64_t number) const {
    if (number < 0 || number > SW_COMPLEX128) refuse(caller_, "{} is not an sw_dtype", number);
    return static_cast<DType>(number);
  }

  Value read(const sw_tensor& tensor) const {
    if (tensor.ndim < 0 || tensor.ndim > SW_MAX_DIMS) {
      fail(ErrorCode::Shape, caller_, "a tensor's ndim is {}, but must be from 0 to {}",
           tensor.ndim, SW_MAX_DIMS);
    }
    if (tensor.ndim > 0 && tensor.shape == nullptr)
      refuse(caller_, "a tensor's shape is NULL, but its ndim is {}", tensor.ndim);
    if (tensor.flags > SW_READ_ONLY)
      refuse(caller_, "a tensor's flags are {}, but only SW_READ_ONLY is known", tensor.flags);
    if (tensor.device_type != SW_DEVICE_CPU && tensor.device_type != SW_DEVICE_CUDA) {
      fail(ErrorCode::Device, caller_, "a tensor's device_type is {}, which is no SW_DEVICE",
           tensor.device_type);
    }
    const Shape shape(tensor.shape, tensor.shape + tensor.ndim);
    const TensorSpec spec(read_dtype(tensor.dtype), shape,
                          tensor.strides != nullptr
                              ? Strides(tensor.strides, tensor.strides + tensor.ndim)
                              : contiguous_strides(shape),
                          {tensor.device_type == SW_DEVICE_CPU ? DeviceType::CPU : DeviceType::CUDA,
                           tensor.device_index});
    if (!with_data_) return spec;
    return Tensor(spec, tensor.data, nullptr, tensor.flags == SW_READ_ONLY);
  }

  std::string_view caller_;
  bool with_data_;
};

void check_result_count(const sw_op& op, size_t count, size_t needed) {
  if (count != needed) refuse(op.name, "result_count is {}, but must be {}", count, needed);
}

void call_from_c(const sw_op* op, const sw_value* arguments, size_t count, sw_value* results,
                 size_t result_count) {
  Reader reader(op, true);
  reader.add_arguments(arguments, count);
  const Signature& signature = op->handle.op().signature.with_results(result_count);
  check_result_count(*op, result_count, signature.results.size());
  const bool tests_scalar =
      signature.tests_scalars && count == 1 && arguments->kind != SW_KIND_TENSOR;
  for (size_t i = 0; i < result_count; ++i) {
    const sw_value& result = checked(op->name, "an sw_value", results, i);
    if (result.kind == SW_KIND_TENSOR) {
      reader.keywords.emplace_back(signature.results[i], reader.read(result));
    } else if (!tests_scalar) {
      refuse(
          op->name,
          "result {} is not a tensor, but needs one to go to; sw_infer gives its shape and dtype",
          i);
    }
  }
  const Results values = op->handle(reader.positional, reader.keywords);
  if (const auto* flag = values[0].get_if<Scalar>()) {
    results->kind = SW_KIND_BOOL;
    results->as.integer = flag->to<int64_t>();
  }
}

void infer_from_c(const sw_op* op, const sw_value* arguments, size_t count, sw_spec* results,
                  size_t result_count) {
  Reader reader(op, false);
  reader.add_arguments(arguments, count);
  const std::vector<TensorSpec> specs = op->handle.infer(reader.positional, reader.keywords);
  check_result_count(*op, result_count, specs.size());
  for (size_t i = 0; i < result_count; ++i) {
    sw_spec& result = checked(op->name, "an sw_spec", results, i);
    result.ndim = static_cast<int32_t>(specs[i].dim());
    result.dtype = static_cast<sw_dtype>(specs[i].dtype());
    std::copy(specs[i].shape().begin(), specs[i].shape().end(), result.shape);
    std::copy(specs[i].strides().begin(), specs[i].strides().end(), result.strides);
    result.bytes = specs[i].end_offset() - specs[i].begin_offset();
  }
}

}  // namespace
}  // namespace stridewise

namespace sw = stridewise;

int32_t sw_abi_version() { return SW_ABI_VERSION; }

int64_t sw_size_bound(int64_t size) { return sw::size_bound(size); }

size_t sw_op_count() { return sw::all_ops().size(); }

const sw_op* sw_op_at(size_t index) {
  const sw_op* op = nullptr;
  if (index < sw_op_count()) sw::guarded(nullptr, [&] { op = &sw::c_ops()[index]; });
  return op;
}

sw_status sw_find_op(const char* name, const sw_op** op, sw_error* error) {
  return sw::guarded(error, [&] {
    if (name == nullptr || op == nullptr) sw::refuse("sw_find_op", "name and op must not be NULL");
    *op = nullptr;
    *op = &sw::c_ops()[static_cast<size_t>(sw::find_op(name).op().id)];
  });
}

const char* sw_op_name(const sw_op* op) { return op != nullptr ? op->name.c_str() : nullptr; }

const char* sw_op_schema(const sw_op* op) { return op != nullptr ? op->schema.c_str() : nullptr; }

size_t sw_op_result_count(const sw_op* op) {
  return op != nullptr ? op->handle.schemas().front().results.size() : 0;
}

sw_status sw_call(const sw_op* op, const sw_value* arguments, size_t argument_count,
                  sw_value* results, size_t result_count, sw_error* error) {
  return sw::guarded(
      error, [&] { sw::call_from_c(op, arguments, argument_count, results, result_count); });
}

sw_status sw_infer(const sw_op* op, const sw_value* arguments, size_t argument_count,
                   sw_spec* results, size_t result_count, sw_error* error) {
  return sw::guarded(
      error, [&] { sw::infer_from_c(op, arguments, argument_count, results, result_count); });
}

sw_status sw_set_num_threads(int32_t count, sw_error* error) {
  return sw::guarded(error, [&] { sw::set_num_threads(count); });
}

int32_t sw_get_num_threads() { return sw::get_num_threads(); }
