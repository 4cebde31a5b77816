stridewise_add_folder(catalogue.cpp op_request.cpp outline.cpp reduction_signatures.cpp
  signatures.cpp)
