stridewise_add_folder(fail.cpp scalar.cpp)
target_link_libraries(stridewise_promotion PRIVATE fmt::fmt-header-only)
