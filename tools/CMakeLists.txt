foreach(name describe_ops describe_promotion)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE stridewise::stridewise fmt::fmt-header-only)
  target_compile_options(${name} PRIVATE -O0)  # Optimizing fmt takes far longer than they run.
  stridewise_enable_warnings(${name})
endforeach()
set_target_properties(describe_promotion PROPERTIES EXCLUDE_FROM_ALL ${STRIDEWISE_PYTHON})

# It does not link the library, whose build needs the headers that it prints.
add_executable(declare_ops declare_ops.cpp)
target_include_directories(declare_ops PRIVATE $<TARGET_PROPERTY:stridewise,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(declare_ops PRIVATE fmt::fmt-header-only)
target_compile_options(declare_ops PRIVATE -O0)
stridewise_enable_warnings(declare_ops)
set_target_properties(declare_ops PROPERTIES UNITY_BUILD OFF EXCLUDE_FROM_ALL ${STRIDEWISE_PYTHON})
