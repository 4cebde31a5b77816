stridewise_add_folder(fail.cpp scalar.cpp)
