stridewise_add_folder(catalogue.cpp op_request.cpp signatures.cpp)
