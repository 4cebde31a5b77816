cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

if(STRIDEWISE_URL)
  include(FetchContent)
  FetchContent_Declare(stridewise GIT_REPOSITORY ${STRIDEWISE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(stridewise)
elseif(STRIDEWISE_FOLDER)
  add_subdirectory(${STRIDEWISE_FOLDER} _deps/stridewise-build)
else()
  find_package(stridewise 0.1 REQUIRED)
endif()

# The headers get no leniency as system headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
add_compile_options(-Wall -Wextra -Wpedantic -Werror -O2)

add_executable(main main.cpp)
target_link_libraries(main PRIVATE stridewise::stridewise)

add_executable(no_exceptions no_exceptions.cpp)
target_link_libraries(no_exceptions PRIVATE stridewise::stridewise)
target_compile_options(no_exceptions PRIVATE -fno-exceptions)

if(STRIDEWISE_OPS)
  add_executable(left_out left_out.cpp)
  target_link_libraries(left_out PRIVATE stridewise::stridewise)
endif()

if(WITH_KERNELS)
  add_executable(lane_ops lane_ops.cpp)
  target_link_libraries(lane_ops PRIVATE stridewise::stridewise)
  stridewise_add_kernels(lane_ops lane_kernels.cpp)
endif()

if(WITH_CONFORMANCE)
  find_package(stridewise REQUIRED COMPONENTS conformance)
  add_executable(own_op_test own_op_test.cpp)
  target_link_libraries(own_op_test PRIVATE stridewise::conformance)
endif()
