stridewise_add_folder(binding.cpp c_api.cpp c_support.cpp call_cache.cpp calls.cpp devices.cpp
  execute.cpp factories.cpp file.cpp for_each.cpp functions.cpp fuse.cpp fused_call.cpp
  fused_plan.cpp npy.cpp npy_header.cpp outlined.cpp own_op.cpp passes.cpp prepare.cpp print.cpp rearrange.cpp register.cpp
  spelling.cpp value.cpp)
set_source_files_properties(src/devices.cpp PROPERTIES
  COMPILE_DEFINITIONS STRIDEWISE_HAS_CUDA=$<BOOL:${STRIDEWISE_CUDA}>)
if(STRIDEWISE_CUDA)
  target_sources(stridewise_api PRIVATE src/cuda_for_each.cpp)
endif()
