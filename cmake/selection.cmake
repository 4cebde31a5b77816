# Turns the options that choose the CPU's kernels into definitions for kernels_cpu/src/built.h.

# Stops unless each entry of the option is among the further arguments.
function(stridewise_check_choices option)
  foreach(choice IN LISTS ${option})
    if(NOT choice IN_LIST ARGN)
      list(JOIN ARGN " " known)
      message(FATAL_ERROR "${option} has \"${choice}\", but its entries must be among: ${known}")
    endif()
  endforeach()
endfunction()

file(READ ${PROJECT_SOURCE_DIR}/ops/include/stridewise/catalogue.h catalogue)
string(REGEX MATCHALL "\n  X\\([a-z0-9_]+" known_ops "${catalogue}")
list(TRANSFORM known_ops REPLACE "\n  X\\(" "")
stridewise_check_choices(STRIDEWISE_OPS ${known_ops})
stridewise_check_choices(STRIDEWISE_DTYPES bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
                         float16 bfloat16 float32 float64 complex64 complex128)

set(chosen_ops ${STRIDEWISE_OPS})
set(chosen_dtypes ${STRIDEWISE_DTYPES})
# The ops of a fixed capacity deliver to a strided buffer with these.
if(chosen_ops MATCHES "_into")
  list(APPEND chosen_ops cumsum le where)
endif()
if(chosen_dtypes AND (chosen_ops MATCHES "_into" OR NOT chosen_ops))
  list(APPEND chosen_dtypes int64)
endif()

set(stridewise_selection "")
if(chosen_ops)
  list(JOIN chosen_ops ",OpId::" names)
  list(APPEND stridewise_selection "STRIDEWISE_CHOSEN_OPS=OpId::${names}")
endif()
if(chosen_dtypes)
  list(JOIN chosen_dtypes "\",\"" names)
  list(APPEND stridewise_selection "STRIDEWISE_CHOSEN_DTYPES=\"${names}\"")
endif()
