cmake_minimum_required(VERSION 3.22)
project(stridewise VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "PyTorch's type promotion and TensorIterator as a small C++20 library")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build a shared library" OFF)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
option(STRIDEWISE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(STRIDEWISE_BENCHMARKS "Build the benchmarks" OFF)
option(STRIDEWISE_OPENMP "Take the default threads from OpenMP" ON)
option(STRIDEWISE_WERROR "Treat warnings as errors" OFF)

if(STRIDEWISE_CUDA)
  message(FATAL_ERROR "STRIDEWISE_CUDA is on, but this version has no CUDA back end.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

# Each folder sees only the headers of those before it.
foreach(folder promotion tensor iterator ops kernels_cpu api)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)

if(STRIDEWISE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(STRIDEWISE_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
