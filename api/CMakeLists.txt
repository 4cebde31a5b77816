stridewise_add_folder(binding.cpp calls.cpp factories.cpp for_each.cpp function_bodies.cpp fuse.cpp
  invoke.cpp operator_bodies.cpp own_op.cpp prelude.cpp rearrange.cpp recording.cpp register.cpp spelling.cpp value.cpp)
# These two define what other sources would have declared with the same words.
set_source_files_properties(src/function_bodies.cpp src/operator_bodies.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(STRIDEWISE_CUDA)
  target_sources(stridewise_api PRIVATE src/cuda_for_each.cpp)
endif()
