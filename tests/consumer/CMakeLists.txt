cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

find_package(stridewise REQUIRED)

# The headers get no leniency as system headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
add_compile_options(-Wall -Wextra -Wpedantic -Werror -O2)
link_libraries(stridewise::stridewise)

add_executable(main main.cpp)
add_executable(no_exceptions no_exceptions.cpp)
target_compile_options(no_exceptions PRIVATE -fno-exceptions)
