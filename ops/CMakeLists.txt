stridewise_add_folder(computation.cpp indexed_loops.cpp lowerings.cpp op.cpp op_request.cpp)
stridewise_prefer_small_code(stridewise_ops)
