stridewise_add_folder(binding.cpp c_api.cpp calls.cpp execute.cpp factories.cpp file.cpp
  for_each.cpp npy.cpp npy_header.cpp outlined.cpp print.cpp rearrange.cpp spelling.cpp value.cpp)
