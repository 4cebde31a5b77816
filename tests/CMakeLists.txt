# The old policy lets its project() replace the gtest_SOURCE_DIR that FetchContent has set.
stridewise_require(GTest::gtest_main GTest 1.11 google/googletest v1.17.0 INSTALL_GTEST=OFF CMAKE_POLICY_DEFAULT_CMP0126=OLD)
include(GoogleTest)

function(stridewise_add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main fmt::fmt)
  target_compile_definitions(${name} PRIVATE STRIDEWISE_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
                             STRIDEWISE_USES_OPENMP=$<BOOL:${stridewise_openmp_runtime}>)
  # Optimizing GoogleTest's macros further would take longer than the tests do.
  target_compile_options(${name} PRIVATE $<IF:$<CXX_COMPILER_ID:GNU>,-Og,-O0>)
  stridewise_enable_warnings(${name})
endfunction()

# Tells CTest of a program's tests. Further arguments are for gtest_discover_tests.
function(stridewise_discover_tests name)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES ${ARGN})
endfunction()

function(stridewise_add_test name)
  stridewise_add_test_program(${name} ${ARGN})
  stridewise_discover_tests(${name})
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.cpp)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(DLPACK_INCLUDE_DIR)
  add_subdirectory(fuzz)
else()
  message(STATUS "dlpack/dlpack.h is not installed, so the tests of DLPack and fuzzing are left out")
  list(FILTER unit_tests EXCLUDE REGEX "(dlpack|fuzz)_test")
endif()
if(NOT TARGET llama_model)
  list(FILTER unit_tests EXCLUDE REGEX llama_test)
endif()
stridewise_add_test(unit_tests ${unit_tests})
target_link_libraries(unit_tests PRIVATE $<TARGET_NAME_IF_EXISTS:fuzz_targets> $<TARGET_NAME_IF_EXISTS:llama_model>)
target_include_directories(unit_tests SYSTEM PRIVATE $<$<BOOL:${DLPACK_INCLUDE_DIR}>:${DLPACK_INCLUDE_DIR}>)

# The unit tests that start threads, by themselves for TSan.
stridewise_add_test_program(threaded_tests EXCLUDE_FROM_ALL unit/c_api_test.cpp unit/iterator_test.cpp
                            unit/prepared_test.cpp unit/threads_test.cpp)

# Kernels of a user's own, and the table of reproducible results, which has those too.
add_library(reproducible STATIC conformance/own_ops.cpp hashes/samples.cpp reproducible/table.cpp reproducible/trials.cpp)
stridewise_add_kernels(reproducible conformance/own_kernels.cpp)
target_link_libraries(reproducible PUBLIC conformance fmt::fmt)
target_compile_definitions(reproducible PRIVATE STRIDEWISE_HASH_TABLE="${CMAKE_CURRENT_SOURCE_DIR}/reproducible/table.txt")
target_compile_options(reproducible PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off ${STRIDEWISE_REFERENCE_OPTIONS}>)
set_target_properties(reproducible PROPERTIES UNITY_BUILD OFF)
stridewise_enable_warnings(reproducible)

add_executable(write_table reproducible/write_table.cpp)
target_link_libraries(write_table PRIVATE reproducible)
stridewise_enable_warnings(write_table)

stridewise_add_test(conformance_tests conformance/conformance_test.cpp reproducible/reproducible_test.cpp)
target_link_libraries(conformance_tests PRIVATE reproducible)

add_executable(accuracy conformance/accuracy.cpp)
target_link_libraries(accuracy PRIVATE conformance fmt::fmt)
target_compile_options(accuracy PRIVATE -fno-trapping-math)
stridewise_enable_warnings(accuracy)

# The simulator can stand in for the runtime only where that is not yet linked.
if(STRIDEWISE_CUDA AND NOT BUILD_SHARED_LIBS)
  add_subdirectory(cuda)
endif()

# A sanitizer brings its own malloc, and would have to be in the consumers too.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  foreach(folder consumer docs hashes memory released)
    add_subdirectory(${folder})
  endforeach()
endif()
