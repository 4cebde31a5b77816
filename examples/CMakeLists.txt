enable_language(C)

foreach(source apply.cpp custom_kernel.cpp from_c.c quickstart.cpp)
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE stridewise::stridewise)
  stridewise_enable_warnings(${example})
endforeach()
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
