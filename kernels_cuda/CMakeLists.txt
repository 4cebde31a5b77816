stridewise_add_folder(
  dataflow.cpp elementwise.cpp gpu.cpp jobs.cpp line_writer.cpp memory.cpp program.cpp runtime.cpp
  stage.cpp stepper.cpp)
target_include_directories(stridewise_kernels_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(stridewise PRIVATE CUDA::cudart_static)

stridewise_add_objects(stridewise_cuda src/narrow_interpreter.cu src/wide_interpreter.cu)
target_include_directories(stridewise_cuda PRIVATE src)
set_target_properties(stridewise_cuda PROPERTIES UNITY_BUILD OFF)
# By default nvcc makes a tree of comparisons of each switch, which an interpreter pays for each line.
set_source_files_properties(src/narrow_interpreter.cu src/wide_interpreter.cu
  PROPERTIES COMPILE_OPTIONS --jump-table-density=30)

# Compiles some sources of src/ and families of the catalogue as one, since nvcc reads the headers
# three times for each compilation. CMake's own unity builds take CUDA only from 3.31 on.
function(stridewise_add_cuda_unit name)
  set(text "")
  foreach(part IN LISTS ARGN)
    if(part MATCHES "\\.cu$")
      string(APPEND text "#include \"${part}\"\n")
    else()
      string(APPEND text "#define STRIDEWISE_FAMILY STRIDEWISE_${part}_OPS\n#include \"family.cuh\"\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${text}")
  target_sources(stridewise_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
endfunction()

stridewise_add_cuda_unit(reductions nans.cu reduce.cu scan.cu)
stridewise_add_cuda_unit(sorting indexed.cu select.cu sort.cu)
stridewise_add_cuda_unit(arithmetic ARITHMETIC DIVISION)
stridewise_add_cuda_unit(functions EXPONENTIAL POWER TRIGONOMETRIC HYPERBOLIC SPECIAL ACTIVATION)
stridewise_add_cuda_unit(comparison COMPARISON SELECTION)
stridewise_add_cuda_unit(bits ROUNDING BITWISE COMPLEX_PARTS)
