if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # These do not know nvcc's flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
find_package(CUDAToolkit 13 REQUIRED)

# Contraction would make a value's bits depend on the kernel that computes it.
set(stridewise_cuda_options --extended-lambda --fmad=false)
if(STRIDEWISE_SIMULATED_GPU OR (PROJECT_IS_TOP_LEVEL AND BUILD_TESTING))
  # The tests' interpreter reads the PTX from the objects.
  list(APPEND stridewise_cuda_options --no-compress)
endif()
