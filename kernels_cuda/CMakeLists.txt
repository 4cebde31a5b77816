stridewise_add_folder(elementwise.cpp gpu.cpp jobs.cpp script.cpp)
target_include_directories(stridewise_kernels_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(stridewise PRIVATE CUDA::cudart_static)

stridewise_add_objects(stridewise_cuda src/interpreter.cu src/reduce.cu src/scan.cu src/select.cu src/sort.cu)

foreach(family ARITHMETIC DIVISION EXPONENTIAL POWER TRIGONOMETRIC HYPERBOLIC SPECIAL ACTIVATION
               ROUNDING COMPARISON SELECTION BITWISE COMPLEX_PARTS)
  string(TOLOWER ${family} name)
  # Each has a source of its own name, from which nvcc makes the names of its local symbols.
  file(CONFIGURE OUTPUT ${name}.cu CONTENT
    "#define STRIDEWISE_FAMILY STRIDEWISE_${family}_OPS\n#include \"family.cuh\"\n")
  target_sources(stridewise_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
endforeach()
target_include_directories(stridewise_cuda PRIVATE src)
