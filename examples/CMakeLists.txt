enable_language(C)

foreach(source adam.cpp apply.cpp custom_kernel.cpp from_c.c graph_runtime.cpp normalize_image.cpp
               quickstart.cpp)
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE stridewise::stridewise)
  stridewise_enable_warnings(${example})
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(graph_runtime PRIVATE Threads::Threads)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

if(STRIDEWISE_CUDA)
  add_executable(device_lambda device_lambda.cu)
  target_link_libraries(device_lambda PRIVATE stridewise::stridewise)
  target_compile_options(device_lambda PRIVATE --extended-lambda)
endif()
