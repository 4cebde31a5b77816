# The conformance suite, as a static library that users can link to test their own ops and back ends.
set(suite_folder ${PROJECT_SOURCE_DIR}/tests)
set(suite_sources arithmetic_records backend check_composite check_fusion check_indexing check_layouts
  check_sort_and_select check_reduction check_stages check_strategies check_values function_records
  indexing_trials reduction_records routes samples selection_records special_records)
list(TRANSFORM suite_sources REPLACE "(.+)" "${suite_folder}/conformance/\\1.cpp")
set(suite_headers ${CMAKE_INSTALL_INCLUDEDIR}/stridewise-conformance)

set(STRIDEWISE_REFERENCE_OPTIONS "" CACHE STRING
    "Compiler options for the tests' references, which take most of a sanitized test's time")

add_library(test_support STATIC ${suite_folder}/support/elements.cpp ${suite_folder}/support/random.cpp)
target_include_directories(test_support PUBLIC $<BUILD_INTERFACE:${suite_folder}> $<INSTALL_INTERFACE:${suite_headers}>)
target_link_libraries(test_support PUBLIC stridewise)

add_library(conformance STATIC ${suite_sources})
add_library(stridewise::conformance ALIAS conformance)
target_link_libraries(conformance PUBLIC test_support)
target_compile_options(conformance PRIVATE -ffp-contract=off -fno-trapping-math -fno-math-errno)

foreach(target test_support conformance)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)
  target_compile_options(${target} PRIVATE ${STRIDEWISE_REFERENCE_OPTIONS})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME stridewise_${target})
  stridewise_enable_warnings(${target})
endforeach()

install(TARGETS conformance test_support EXPORT stridewise-conformance ARCHIVE COMPONENT conformance)
install(EXPORT stridewise-conformance NAMESPACE stridewise:: DESTINATION ${package_dir} COMPONENT conformance)
install(DIRECTORY ${suite_folder}/conformance DESTINATION ${suite_headers} COMPONENT conformance
        FILES_MATCHING PATTERN *.h PATTERN own_ops.h EXCLUDE)
install(FILES ${suite_folder}/support/elements.h ${suite_folder}/support/random.h
        DESTINATION ${suite_headers}/support COMPONENT conformance)
