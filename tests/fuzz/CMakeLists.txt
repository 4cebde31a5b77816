add_library(fuzz_targets STATIC calls.cpp dlpack.cpp npy.cpp)
target_include_directories(fuzz_targets SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(fuzz_targets PUBLIC test_support)
stridewise_enable_warnings(fuzz_targets)

foreach(name calls dlpack npy)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL main.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE STRIDEWISE_FUZZ_TARGET=fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_targets)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# The kernels get no coverage, which would only slow them.
if(STRIDEWISE_FUZZ)
  foreach(target fuzz_targets stridewise_promotion stridewise_tensor stridewise_iterator
                 stridewise_ops stridewise_kernels_cpu stridewise_programs stridewise_api)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
