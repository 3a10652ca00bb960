cmake_minimum_required(VERSION 3.22)
project(Tomolith VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Fast X-ray CT and OCT reconstruction on GPUs and CPUs")

option(TOMOLITH_CUDA "Build the CUDA module where nvcc is found" ON)
option(TOMOLITH_ALLOW_SPILLS "Accept CUDA warnings, and kernels that use local memory" OFF)
option(TOMOLITH_CLI "Build the command line, which needs the file-format libraries" ON)
option(TOMOLITH_TESTS "Build the tests" OFF)
option(TOMOLITH_WERROR "Treat C warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# What every part of the project is compiled with.
add_library(tomolith_settings INTERFACE)
target_include_directories(tomolith_settings INTERFACE include src)
target_compile_definitions(tomolith_settings INTERFACE _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_compile_options(tomolith_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wvla;-Wstrict-prototypes;-fno-math-errno>"
  "$<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${TOMOLITH_WERROR}>>:-Werror>")

include(cmake/Library.cmake)
if(TOMOLITH_CUDA)
  include(cmake/Cuda.cmake)
endif()
if(TOMOLITH_CLI)
  add_subdirectory(src/io)
  add_subdirectory(src/cli)
endif()
add_subdirectory(python)
if(TOMOLITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
