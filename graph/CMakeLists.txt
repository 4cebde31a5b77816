stridewise_add_folder(axis_inference.cpp builder.cpp composites.cpp grouping.cpp indexing.cpp library_dtypes.cpp library_shapes.cpp
  liveness.cpp lookups.cpp parts.cpp placement.cpp
  scalar_steps.cpp scalars.cpp schedule.cpp shapes.cpp simplification.cpp)
stridewise_prefer_small_code(stridewise_graph)
