# Tests that use the library as another project does: installed, and from outside the checkout.

function(stridewise_add_consumer_test name)
  add_test(NAME Consumer.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check ${name} ${PROJECT_BINARY_DIR})
  set_tests_properties(Consumer.${name} PROPERTIES
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR}"
    SKIP_RETURN_CODE 77)
endfunction()

foreach(name find_package misuse nvcc)
  stridewise_add_consumer_test(${name})
endforeach()

add_test(NAME Docs.OpTableIsCurrent
         COMMAND sh -c "\"$0\" markdown | diff - \"$1\"" $<TARGET_FILE:describe_ops> ${PROJECT_SOURCE_DIR}/docs/ops.md)

if(STRIDEWISE_EXAMPLES)
  add_test(NAME Examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_examples ${PROJECT_BINARY_DIR}/examples)
endif()
