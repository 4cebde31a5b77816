# The library is the object libraries of its folders.
add_library(stridewise)
add_library(stridewise::stridewise ALIAS stridewise)
target_compile_features(stridewise PUBLIC cxx_std_20)
target_include_directories(stridewise INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(stridewise PRIVATE ${stridewise_openmp_runtime} ${CMAKE_THREAD_LIBS_INIT})
set_target_properties(stridewise PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(stridewise PRIVATE LINKER:-Bsymbolic-functions
                      LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
  # Packed relocations spare a quarter of a megabyte. A C library that declares them can load them.
  include(CheckCXXSymbolExists)
  include(CheckLinkerFlag)
  check_cxx_symbol_exists(DT_RELR elf.h stridewise_libc_has_relr)
  check_linker_flag(CXX LINKER:-z,pack-relative-relocs,--fatal-warnings stridewise_linker_has_relr)
  if(stridewise_libc_has_relr AND stridewise_linker_has_relr)
    target_link_options(stridewise PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
  if(NOT stridewise_openmp_runtime)
    # The pool's threads never end, so dlclose must leave their code in place.
    target_link_options(stridewise PRIVATE LINKER:-z,nodelete)
  endif()
endif()

function(stridewise_enable_warnings target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;$<$<BOOL:${STRIDEWISE_WERROR}>:-Werror>>"
    "$<$<COMPILE_LANGUAGE:CUDA>:${stridewise_cuda_options};$<$<BOOL:${STRIDEWISE_WERROR}>:-Werror=all-warnings>>")
endfunction()

# Adds sources to the library. They see the public headers of the folders added so far.
function(stridewise_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  get_target_property(includes stridewise INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(${target} PRIVATE ${includes})
  # Contraction would make a value's bits depend on the loop that computes it.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-fast-math;$<$<NOT:$<PLATFORM_ID:Darwin,Windows>>:-fno-semantic-interposition>>")
  # Pairing the loads of fields that were just written one by one defeats store forwarding.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize>)
  stridewise_enable_warnings(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  target_sources(stridewise PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# For code without hot loops, where GCC's -O3 only adds size.
function(stridewise_prefer_small_code target)
  target_compile_options(${target} PRIVATE $<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-O2>)
endfunction()

# Adds the current folder's public headers, and any sources as stridewise_<folder>.
function(stridewise_add_folder)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  target_include_directories(stridewise INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
  if(ARGN)
    list(TRANSFORM ARGN PREPEND src/)
    stridewise_add_objects(stridewise_${folder} ${ARGN})
  endif()
endfunction()
