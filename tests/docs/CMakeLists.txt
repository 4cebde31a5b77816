# Adds a test that a generated page is what its generator prints.
function(stridewise_check_page page generator)
  add_test(NAME Docs.${page} COMMAND sh -c "\"$0\" ${ARGN} | diff - \"$1\""
           $<TARGET_FILE:${generator}> ${PROJECT_SOURCE_DIR}/docs/${page})
endfunction()
stridewise_check_page(ops.md describe_ops markdown)
stridewise_check_page(promotion-tables.md describe_promotion)

# The generated headers are formatted afterwards, which moves spaces and the starts of comments.
foreach(header functions.h reductions.h composites.h)
  add_test(NAME Docs.${header} COMMAND bash -c "diff <(\"$0\" ${header} | tr -d ' \\n/') <(tr -d ' \\n/' <\"$1\") --brief"
           $<TARGET_FILE:declare_ops> ${PROJECT_SOURCE_DIR}/api/include/stridewise/${header})
endforeach()

find_package(Python3 3.9)
if(NOT Python3_FOUND)
  message(STATUS "Python is not installed, so the manual's snippets are left out")
  return()
endif()
enable_language(C)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.cpp snippets_in_c.c DEPENDS snippets.py ${pages}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/snippets.py snippets.cpp snippets_in_c.c)
stridewise_add_test(snippet_tests snippets.cpp snippets_in_c.c)
target_compile_options(snippet_tests PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable)
