add_subdirectory(simulator)

# The same tests link with the simulator and with the real runtime.
add_library(cuda_tests OBJECT conformance_test.cpp device_test.cpp)
add_executable(simulated_gpu_tests simulated_test.cpp planted.cu)
add_executable(gpu_tests no_driver_test.cpp)
foreach(target cuda_tests simulated_gpu_tests gpu_tests)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  target_link_libraries(${target} PRIVATE conformance GTest::gtest_main)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
  stridewise_enable_warnings(${target})
endforeach()
target_link_libraries(simulated_gpu_tests PRIVATE cuda_tests simulator)
target_link_libraries(gpu_tests PRIVATE cuda_tests)

add_executable(simulated_device_lambda ${PROJECT_SOURCE_DIR}/examples/device_lambda.cu)
target_link_libraries(simulated_device_lambda PRIVATE simulator stridewise::stridewise)
stridewise_enable_warnings(simulated_device_lambda)

add_custom_target(all_cuda_tests DEPENDS simulated_gpu_tests gpu_tests simulated_device_lambda)

# A few long processes, since each parses the kernels that it runs.
foreach(shard 0 1 2 3)
  add_test(NAME Cuda.Simulated.${shard} COMMAND simulated_gpu_tests --gtest_brief=1)
  set_tests_properties(Cuda.Simulated.${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()
add_test(NAME Cuda.NoDriver COMMAND gpu_tests --gtest_filter=NoDriver.*)
add_test(NAME Cuda.Example COMMAND simulated_device_lambda)
set_tests_properties(Cuda.Example PROPERTIES PASS_REGULAR_EXPRESSION "-1.0, +6.0, +2.0, +-2.0")
add_test(NAME Cuda.MachineCode COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_machine_code $<TARGET_OBJECTS:stridewise_cuda> COMMAND_EXPAND_LISTS)
set_directory_properties(PROPERTIES LABELS cuda)
