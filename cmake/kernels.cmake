# The SIMD targets, and how a user's kernels are compiled for them. This file is installed.

# Sets `result` to the targets of this processor.
function(stridewise_simd_targets result)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(${result} avx512 avx2 baseline PARENT_SCOPE)
  else()
    set(${result} baseline PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the definitions under which Highway compiles for one of those.
function(stridewise_simd_definitions result name)
  set(avx512 HWY_BASELINE_TARGETS=HWY_AVX3)
  set(avx2 HWY_BASELINE_TARGETS=HWY_AVX2)
  set(baseline HWY_BASELINE_TARGETS=HWY_SSE4)
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # The kernels need vectors of a fixed size. The first definition turns off Highway's own dispatch, whose
    # target attribute keeps GCC from inlining a vector's constructor into a struct's implicit one.
    set(baseline TOOLCHAIN_MISS_SYS_AUXV_H "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
  endif()
  set(${result} STRIDEWISE_TARGET=${name} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES
                HWY_IS_DEBUG_BUILD=0 ${${name}} PARENT_SCOPE)
endfunction()

# Sets `result` to the compiler options that the SIMD target `name` needs.
function(stridewise_simd_options result name)
  # This interleaves the instructions of the vectors that a loop has in flight.
  set(options -fschedule-insns -fsched-pressure)
  if(name STREQUAL "avx2")
    # GCC would copy a struct of vectors 16 bytes at a time, which stalls the next load of a whole one.
    list(APPEND options -mmove-max=256 -mstore-max=256)
  endif()
  if(WIN32)
    # GCC aligns the stack to only 16 bytes there, but spills wider vectors as if it did more.
    list(APPEND options -Wa,-muse-unaligned-vector-move)
  endif()
  set(${result} "" PARENT_SCOPE)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(${result} ${options} PARENT_SCOPE)
  endif()
endfunction()

# Adds sources that include stridewise/lanes.h to `target`, which must be of the current directory.
# Each is compiled for every SIMD target, and for a GPU if both the project and the library have CUDA.
function(stridewise_add_kernels target)
  if(NOT TARGET hwy::hwy)
    find_package(hwy 1.0.3 CONFIG REQUIRED)
  endif()
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  stridewise_simd_targets(names)
  set(compiled "#define STRIDEWISE_IF_VECTORS(code) code\n")
  if(avx2 IN_LIST names)
    string(APPEND compiled "#define STRIDEWISE_IF_AVX(code) code\n")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(CUDA IN_LIST languages AND (STRIDEWISE_CUDA OR stridewise_HAS_CUDA))
    list(APPEND names cuda)
    string(APPEND compiled "#define STRIDEWISE_IF_CUDA(code) code\n")
  endif()

  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE stem)
    string(MAKE_C_IDENTIFIER ${stem} stem)
    foreach(name scalar ${names})
      set(file ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels/${stem}_${name}.cpp)
      set(definitions "")
      # Contraction would make a value's bits depend on the target.
      set(options -ffp-contract=off -fno-fast-math -fno-math-errno)
      if(name STREQUAL "cuda")
        cmake_path(REPLACE_EXTENSION file cu)
        set(options --fmad=false)
      elseif(NOT name STREQUAL "scalar")
        stridewise_simd_definitions(definitions ${name})
        stridewise_simd_options(vector_options ${name})
        list(APPEND options ${vector_options})
      endif()
      file(CONFIGURE OUTPUT ${file} CONTENT "${compiled}#include \"${source}\"\n")
      target_sources(${target} PRIVATE ${file})
      set_source_files_properties(${file} PROPERTIES COMPILE_DEFINITIONS "${definitions}" COMPILE_OPTIONS "${options}"
                                  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
    endforeach()
  endforeach()
endfunction()
