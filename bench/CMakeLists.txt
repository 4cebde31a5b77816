stridewise_require(benchmark::benchmark benchmark 1.6 google/benchmark v1.9.4
                   BENCHMARK_ENABLE_TESTING=OFF BENCHMARK_ENABLE_INSTALL=OFF)

add_executable(benchmarks baselines.cpp main.cpp ops.cpp)
target_include_directories(benchmarks PRIVATE .)
target_link_libraries(benchmarks PRIVATE stridewise::stridewise benchmark::benchmark hwy::hwy fmt::fmt)
stridewise_enable_warnings(benchmarks)
