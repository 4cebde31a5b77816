/* The C interface. It is C99, and the way in for C++ without exceptions too.
 *
 * All memory is the caller's: results go to tensors that the caller describes, and a call keeps no
 * pointer unless it says so. No call throws, exits or prints. Any thread may make calls.
 *
 * Each struct starts with its size, so that later versions can add fields at the end. A library
 * takes structs from older headers, and from newer ones whose added fields are zero. */
#ifndef STRIDEWISE_C_API_H
#define STRIDEWISE_C_API_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */

#include <stddef.h>
#include <stdint.h>

#include "stridewise/config.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Grows when something is added. Nothing is ever changed or removed. */
#define SW_ABI_VERSION 5
#define SW_MAX_DIMS 16

typedef int32_t sw_status;
enum {
  SW_OK = 0,
  SW_ERROR_INVALID_ARGUMENT = 1,
  SW_ERROR_DTYPE = 2,
  SW_ERROR_SHAPE = 3,
  SW_ERROR_INDEX = 4,
  SW_ERROR_OVERFLOW = 5,
  SW_ERROR_DIVISION_BY_ZERO = 6,
  SW_ERROR_OVERLAP = 7,
  SW_ERROR_READ_ONLY = 8,
  SW_ERROR_DEVICE = 9,
  SW_ERROR_OUT_OF_MEMORY = 10,
  SW_ERROR_IO = 11,
  SW_ERROR_FORMAT = 12,
  SW_ERROR_UNKNOWN_OP = 13,
  SW_ERROR_SIGNATURE = 14,
  /* An exception that is not the library's, such as one from an executor that C++ code has set. */
  SW_ERROR_OTHER = -1
};

typedef int32_t sw_dtype;
enum {
  SW_BOOL,
  SW_INT8,
  SW_INT16,
  SW_INT32,
  SW_INT64,
  SW_UINT8,
  SW_UINT16,
  SW_UINT32,
  SW_UINT64,
  SW_FLOAT16,
  SW_BFLOAT16,
  SW_FLOAT32,
  SW_FLOAT64,
  SW_COMPLEX64,
  SW_COMPLEX128,
  SW_FLOAT8_E4M3FN,
  SW_FLOAT8_E5M2,
  SW_FLOAT8_E4M3FNUZ,
  SW_FLOAT8_E5M2FNUZ
};

/* Every function that can fail takes one of these last, or NULL. */
typedef struct sw_error {
  size_t struct_size;
  /* Empty after a success. A longer message is cut short. */
  char message[1024];
} sw_error;
#define SW_ERROR_INIT \
  { sizeof(sw_error), "" }

enum { SW_READ_ONLY = 1 };
enum { SW_DEVICE_CPU = 0, SW_DEVICE_CUDA = 2 };

typedef struct sw_tensor {
  size_t struct_size;
  /* The first element. */
  void* data;
  /* `ndim` sizes. */
  const int64_t* shape;
  /* `ndim` strides in elements, or NULL for row-major. */
  const int64_t* strides;
  int32_t ndim;
  sw_dtype dtype;
  int16_t device_type;
  int16_t device_index;
  uint32_t flags;
} sw_tensor;

enum {
  SW_KIND_NONE,
  SW_KIND_TENSOR,
  SW_KIND_BOOL,
  SW_KIND_INT,
  SW_KIND_UINT,
  SW_KIND_FLOAT,
  SW_KIND_COMPLEX,
  SW_KIND_DTYPE,
  SW_KIND_STRING,
  SW_KIND_INTS,
  SW_KIND_CONTEXT,
  SW_KIND_NODE,
  SW_KIND_LIST
};

/* The caller's threads. Any thread may call its functions. */
typedef struct sw_executor {
  size_t struct_size;
  void* state;
  /* How many tasks can run at once. */
  int (*concurrency)(void* state);
  /* Runs task(task_state, 0) to task(task_state, count - 1), and returns when all are done. */
  void (*run)(void* state, int count, void (*task)(void* task_state, int index), void* task_state);
} sw_executor;

/* The caller's working memory. Any thread may call its functions. */
typedef struct sw_allocator {
  size_t struct_size;
  void* state;
  /* Aligned to 64 bytes, or NULL if there is none. */
  void* (*allocate)(void* state, size_t bytes);
  void (*deallocate)(void* state, void* data, size_t bytes);
} sw_allocator;

/* What one call borrows. A NULL member means the default. */
typedef struct sw_context {
  size_t struct_size;
  const sw_executor* executor;
  const sw_allocator* allocator;
  void* stream; /* A cudaStream_t. */
  /* Nonzero asks for results whose bits depend on the input values alone. */
  int64_t reproducible;
} sw_context;

/* An argument or a result. The functions below make them. */
typedef struct sw_value {
  size_t struct_size;
  /* The parameter's name, or NULL for an argument by position. */
  const char* name;
  int64_t kind;
  union {
    const sw_tensor* tensor;
    int64_t integer;           /* Also a bool or a dtype. */
    uint64_t unsigned_integer; /* Also a node. */
    const sw_context* context;
    double parts[2]; /* A float has only the first. */
    const char* string;
    struct {
      const int64_t* data;
      size_t count;
    } integers;
    struct {
      const struct sw_value* items;
      size_t count;
    } list;
  } as;
} sw_value;

/* A result without its data. A size that depends on data is a negative code, which sw_infer takes
 * in a tensor's shape too. The strides and `bytes` are then those at its bound. */
typedef struct sw_spec {
  size_t struct_size;
  int32_t ndim;
  sw_dtype dtype;
  int64_t shape[SW_MAX_DIMS];
  int64_t strides[SW_MAX_DIMS];
  /* The memory that the elements span. */
  int64_t bytes;
} sw_spec;
#define SW_SPEC_INIT \
  { sizeof(sw_spec), 0, 0, {0}, {0}, 0 }

/* The most that a size of an sw_spec can be. A known one is its own bound. */
STRIDEWISE_API int64_t sw_size_bound(int64_t size);

/* A new unknown size from 0 to `bound`, for the shapes that sw_infer and sw_prepare take. */
STRIDEWISE_API sw_status sw_unknown_size(int64_t bound, int64_t* size, sw_error* error);

/* An op. It and its strings live as long as the process, or a fused one until it is freed. */
typedef struct sw_op sw_op;
typedef struct sw_prepared sw_prepared;
typedef struct sw_builder sw_builder;

/* The library's SW_ABI_VERSION, which must be at least the header's. */
STRIDEWISE_API int32_t sw_abi_version(void);

STRIDEWISE_API size_t sw_op_count(void);
/* NULL past the last one. Only the names are stable between releases, not the order. */
STRIDEWISE_API const sw_op* sw_op_at(size_t index);
/* Takes a name or an alias. */
STRIDEWISE_API sw_status sw_find_op(const char* name, const sw_op** op, sw_error* error);
/* These three give NULL or 0 for a NULL op. */
STRIDEWISE_API const char* sw_op_name(const sw_op* op);
/* The schemas, a line each. */
STRIDEWISE_API const char* sw_op_schema(const sw_op* op);
/* That of the first schema. `median` without a dim takes one result instead. */
STRIDEWISE_API size_t sw_op_result_count(const sw_op* op);

/* Runs an op. Arguments by position come before those with names. Each of `results` is a tensor,
 * which serves as `out`; an overload that returns a bool takes sw_none() there, and replaces it. A
 * refused call has written nothing, unless it is a fused function that runs step by step. If memory
 * runs out, a result may be partly written. */
STRIDEWISE_API sw_status sw_call(const sw_op* op, const sw_value* arguments, size_t argument_count,
                                 sw_value* results, size_t result_count, sw_error* error);

/* The tensors that such a call needs for its results, or its refusal. No `data` is looked at. */
STRIDEWISE_API sw_status sw_infer(const sw_op* op, const sw_value* arguments, size_t argument_count,
                                  sw_spec* results, size_t result_count, sw_error* error);

/* Compiles such a call for any addresses. Each of `results` is a tensor, or sw_none() for the
 * layout that sw_infer gives. No `data` is looked at. */
STRIDEWISE_API sw_status sw_prepare(const sw_op* op, const sw_value* arguments,
                                    size_t argument_count, const sw_value* results,
                                    size_t result_count, sw_prepared** prepared, sw_error* error);
/* `inputs` has the first element of each tensor argument, in the order of the op's parameters.
 * `context` may be NULL. Any number of threads may run one prepared call at once. */
STRIDEWISE_API sw_status sw_run(const sw_prepared* prepared, const void* const* inputs,
                                size_t input_count, void* const* results, size_t result_count,
                                const sw_context* context, sw_error* error);
/* sw_run with other scalars, or with sizes.
 *
 * `scalars` replaces the numbers that sw_prepare got, in the order of the op's parameters, except
 * those of `int` and `bool` parameters such as `dim`. A count of 0 keeps them. `sizes` has each
 * distinct unknown size in the inputs' shapes, in the order in which they first appear, from 0 up
 * to its bound. The tensors keep their strides. */
STRIDEWISE_API sw_status sw_run_with(const sw_prepared* prepared, const void* const* inputs,
                                     size_t input_count, void* const* results, size_t result_count,
                                     const sw_value* scalars, size_t scalar_count,
                                     const int64_t* sizes, size_t size_count,
                                     const sw_context* context, sw_error* error);
/* This and the other two that free take NULL too. */
STRIDEWISE_API void sw_prepared_free(sw_prepared* prepared);

/* Starts a fused function, whose inputs are sw_node_value(0) and so on. */
STRIDEWISE_API sw_status sw_fuse_begin(size_t input_count, sw_builder** builder, sw_error* error);
/* Adds a call of any op with a node among its arguments, and replaces each of `results`, which
 * start as sw_none(), with a node. The data of a tensor argument must outlive the function. */
STRIDEWISE_API sw_status sw_fuse_call(sw_builder* builder, const sw_op* op,
                                      const sw_value* arguments, size_t argument_count,
                                      sw_value* results, size_t result_count, sw_error* error);
/* Makes an op that gives these nodes. The builder is then good only for freeing. */
STRIDEWISE_API sw_status sw_fuse_finish(sw_builder* builder, const sw_value* outputs,
                                        size_t output_count, sw_op** fused, sw_error* error);
STRIDEWISE_API void sw_builder_free(sw_builder* builder);
STRIDEWISE_API void sw_fused_free(sw_op* fused);

/* The caller's elementwise loop, which any thread may call. `operands` has a contiguous array of
 * `count` elements per input, then one per result. A result may be the very same array as an input.
 */
typedef struct sw_kernel {
  size_t struct_size;
  void (*function)(void* const* operands, int64_t count, const void* state);
  /* It must last as long as the process. */
  const void* state;
  /* The dtype of each array. */
  const sw_dtype* dtypes;
  size_t operand_count;
  /* The rough time per element, where an addition takes 1. */
  int64_t cost;
} sw_kernel;

/* These two make an op that sw_find_op finds, and that lasts as long as the process. `op` may be
 * NULL. The fused function may be freed afterwards. */
STRIDEWISE_API sw_status sw_register_fused(const char* name, const sw_op* fused, const sw_op** op,
                                           sw_error* error);
/* It runs on the CPU. A call promotes its inputs, and takes the first kernel that holds their
 * values. Integers become floats if no kernel takes any. The result is bool if the first kernel's
 * is, and otherwise has the promoted dtype. */
STRIDEWISE_API sw_status sw_register_kernels(const char* name, size_t input_count,
                                             const sw_kernel* kernels, size_t kernel_count,
                                             const sw_op** op, sw_error* error);

/* Nonzero makes every call of the process reproducible, whatever its context says. */
STRIDEWISE_API void sw_set_reproducible(int32_t on);
STRIDEWISE_API int32_t sw_is_reproducible(void);

/* These two copy the struct. NULL restores the built-in one. */
STRIDEWISE_API sw_status sw_set_default_executor(const sw_executor* executor, sw_error* error);
STRIDEWISE_API sw_status sw_set_default_allocator(const sw_allocator* allocator, sw_error* error);

/* 0 without a driver, and in a build without CUDA. */
STRIDEWISE_API int32_t sw_cuda_device_count(void);
/* Waits for a stream, and reports what its work has met: a fault, or an integer divisor of 0. */
STRIDEWISE_API sw_status sw_cuda_synchronize(int16_t device_index, void* stream, sw_error* error);

STRIDEWISE_API sw_status sw_set_num_threads(int32_t count, sw_error* error);
STRIDEWISE_API int32_t sw_get_num_threads(void);

/* A writable tensor on the CPU. It refers to `shape` and `strides`. */
static inline sw_tensor sw_make_tensor(void* data, sw_dtype dtype, int32_t ndim,
                                       const int64_t* shape, const int64_t* strides) {
  const sw_tensor tensor = {sizeof(sw_tensor), data, shape, strides, ndim, dtype,
                            SW_DEVICE_CPU,     0,    0};
  return tensor;
}

static inline sw_value sw_of_kind(int64_t kind) {
  const sw_value value = {sizeof(sw_value), NULL, kind, {NULL}};
  return value;
}

static inline sw_value sw_none(void) { return sw_of_kind(SW_KIND_NONE); }

#define SW_DEFINE_VALUE(function, type, kind, member) \
  static inline sw_value function(type content) {     \
    sw_value value = sw_of_kind(kind);                \
    value.as.member = content;                        \
    return value;                                     \
  }
SW_DEFINE_VALUE(sw_tensor_value, const sw_tensor*, SW_KIND_TENSOR, tensor)
SW_DEFINE_VALUE(sw_bool_value, int, SW_KIND_BOOL, integer)
SW_DEFINE_VALUE(sw_int_value, int64_t, SW_KIND_INT, integer)
SW_DEFINE_VALUE(sw_uint_value, uint64_t, SW_KIND_UINT, unsigned_integer)
SW_DEFINE_VALUE(sw_float_value, double, SW_KIND_FLOAT, parts[0])
SW_DEFINE_VALUE(sw_dtype_value, sw_dtype, SW_KIND_DTYPE, integer)
SW_DEFINE_VALUE(sw_string_value, const char*, SW_KIND_STRING, string)
SW_DEFINE_VALUE(sw_context_value, const sw_context*, SW_KIND_CONTEXT, context)
SW_DEFINE_VALUE(sw_node_value, size_t, SW_KIND_NODE, unsigned_integer)
#undef SW_DEFINE_VALUE

static inline sw_value sw_complex_value(double real, double imag) {
  sw_value value = sw_of_kind(SW_KIND_COMPLEX);
  value.as.parts[0] = real;
  value.as.parts[1] = imag;
  return value;
}

/* A list of tensors or nodes, as `cat` takes. That of `index` may hold sw_none(). It refers to
 * `items`. */
static inline sw_value sw_list_value(const sw_value* items, size_t count) {
  sw_value value = sw_of_kind(SW_KIND_LIST);
  value.as.list.items = items;
  value.as.list.count = count;
  return value;
}

/* A list of dimensions. It refers to `data`. */
static inline sw_value sw_ints_value(const int64_t* data, size_t count) {
  sw_value value = sw_of_kind(SW_KIND_INTS);
  value.as.integers.data = data;
  value.as.integers.count = count;
  return value;
}

/* The value as a keyword argument: sw_named("rules", sw_string_value("numpy")). */
static inline sw_value sw_named(const char* name, sw_value value) {
  value.name = name;
  return value;
}

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
