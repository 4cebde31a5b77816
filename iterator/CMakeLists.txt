stridewise_add_folder(dtypes.cpp inference.cpp layout.cpp overlap.cpp plan.cpp
  reduction_plan.cpp tensor_iterator.cpp)
