include(${PROJECT_SOURCE_DIR}/cmake/selective_build.cmake)
add_compile_definitions(${stridewise_selection})

stridewise_add_folder(backend.cpp channels.cpp copy_launch.cpp dispatch.cpp elementwise_launch.cpp executor.cpp
  folding.cpp indexed.cpp keys.cpp lookup_launch.cpp parallel.cpp precast_launch.cpp reduce.cpp reduction_tiling.cpp
  relayout_choice.cpp relayout_launch.cpp row_launch.cpp row_tiling.cpp row_traffic.cpp row_worker.cpp row_worker_buffers.cpp
  row_worker_tiles.cpp scan.cpp scratch.cpp search.cpp select.cpp selective_build.cpp short_rows.cpp shuffle_launch.cpp sort.cpp strands.cpp
  tile_choice.cpp tile_traffic.cpp tiled_launch.cpp tiling.cpp transfer.cpp tuning.cpp unique.cpp)
target_link_libraries(stridewise_kernels_cpu PRIVATE stridewise_highway_headers)
# On Zen 5, a short loop that straddles two cache lines of code takes up to twice as long.
set(is_optimizing_gcc $<AND:$<CXX_COMPILER_ID:GNU>,$<NOT:$<CONFIG:Debug>>>)
target_compile_options(stridewise_kernels_cpu PRIVATE $<${is_optimizing_gcc}:-falign-loops=64>)

# These turn a stage into programs, once for each set of dtypes.
stridewise_add_objects(stridewise_programs
  src/chain_choice.cpp src/chaining.cpp src/phases.cpp src/program.cpp src/recipes.cpp)
target_link_libraries(stridewise_programs PRIVATE stridewise_highway_headers)
stridewise_prefer_small_code(stridewise_programs)

if(stridewise_openmp_runtime)
  stridewise_add_objects(stridewise_threads src/openmp_threads.cpp)
  target_link_libraries(stridewise_threads PRIVATE OpenMP::OpenMP_CXX)
else()
  stridewise_add_objects(stridewise_threads src/thread_pool.cpp)
endif()

set(simd_sources activation arithmetic bags bitwise casts chains comparison complex_parts division exponential
  hyperbolic movers power reductions rounding rows selection sort_and_select special target trigonometric)
list(TRANSFORM simd_sources REPLACE "(.+)" "src/simd/\\1.cpp")

# Compiles src/simd for one instruction set.
function(stridewise_add_simd_target name)
  stridewise_add_objects(stridewise_${name} ${simd_sources})
  target_link_libraries(stridewise_${name} PRIVATE stridewise_highway_headers)
  set_target_properties(stridewise_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 6)
  stridewise_simd_definitions(definitions ${name})
  target_compile_definitions(stridewise_${name} PRIVATE ${definitions})
  # Kernels see one buffer as several types, and promise nothing about errno or exception flags.
  target_compile_options(stridewise_${name} PRIVATE
    -fno-strict-aliasing -fno-math-errno -fno-trapping-math)
  # GCC's -O3 unrolls every vectorized loop's remainder, which only costs size and build time.
  target_compile_options(stridewise_${name} PRIVATE
    "$<${is_optimizing_gcc}:-O2;-fvect-cost-model=dynamic;-ftree-loop-vectorize>")
  # The wider alignment costs size, so only the target that a Zen 5 runs gets it.
  target_compile_options(stridewise_${name} PRIVATE
    $<${is_optimizing_gcc}:-falign-loops=$<IF:$<STREQUAL:${name},avx512>,64,32>>)
  if(name STREQUAL "baseline")
    # A second loop with 8-byte vectors for the remainder is not worth its size.
    target_compile_options(stridewise_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)
  endif()
  # Without this, GCC copies Highway's tables for Compress to the stack at every use.
  target_compile_options(stridewise_${name} PRIVATE -fmerge-all-constants)
  stridewise_simd_options(options ${name})
  target_compile_options(stridewise_${name} PRIVATE ${options})
  # The sanitized build sets this, since unoptimized formulas are many times slower.
  target_compile_options(stridewise_${name} PRIVATE ${STRIDEWISE_KERNEL_OPTIONS})
endfunction()

stridewise_simd_targets(names)
foreach(name IN LISTS names)
  string(TOUPPER STRIDEWISE_${name} option)
  if(${option} OR name STREQUAL "baseline")
    stridewise_add_simd_target(${name})
  endif()
endforeach()
set_source_files_properties(src/dispatch.cpp PROPERTIES COMPILE_DEFINITIONS
  "STRIDEWISE_HAS_AVX512=$<BOOL:${STRIDEWISE_AVX512}>;STRIDEWISE_HAS_AVX2=$<BOOL:${STRIDEWISE_AVX2}>")
# The pragma of states.h only allows vectorizing, but Clang warns of each loop that it leaves alone.
set_source_files_properties(src/simd/reductions.cpp PROPERTIES COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
# It declares with their types the tables that the other sources define with `auto`.
set_source_files_properties(src/simd/target.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Any instruction that GCC moves up would push a chain's running values out of the registers.
set(no_hoisting -fno-schedule-insns -fno-gcse -fno-code-hoisting -fno-tree-pre -fno-tree-loop-im
  -fno-move-loop-invariants)
# Without these, GCC merges the jumps that end a chain's steps into one.
set(own_jumps -fno-crossjumping --param=max-goto-duplication-insns=20)
set_source_files_properties(src/simd/chains.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:${no_hoisting};${own_jumps}>")
# Newer versions of Clang warn of each loop that they do not unroll as its pragma asks.
set_property(SOURCE src/simd/chains.cpp APPEND PROPERTY COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
# Unoptimized, as in a debug build, Highway's sort is too slow to use.
set_source_files_properties(src/simd/sort_and_select.cpp PROPERTIES COMPILE_OPTIONS -O2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # NEON's vectors start uninitialized, and GCC cannot know that each chain begins with a load.
  set_property(SOURCE src/simd/chains.cpp APPEND PROPERTY COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
