stridewise_add_folder(file.cpp npy.cpp npy_header.cpp print.cpp)
stridewise_prefer_small_code(stridewise_io)
