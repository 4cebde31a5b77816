stridewise_add_folder(fail.cpp scalar.cpp)
target_link_libraries(stridewise_promotion PRIVATE fmt::fmt-header-only)
# Its sources only make text, for errors and printing.
target_compile_options(stridewise_promotion PRIVATE $<$<CONFIG:Release>:-Os>)
