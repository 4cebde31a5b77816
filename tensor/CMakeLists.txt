stridewise_add_folder(allocator.cpp dims.cpp dlpack.cpp tensor.cpp tensor_spec.cpp views.cpp)
