cmake_minimum_required(VERSION 3.25)
project(qkspec VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A CPU benchmark suite that tests the paper Fingerprint, Not Blueprint")

option(QKSPEC_PROGRAMS "Build the programs, and not only qkspec::eig and qkspec::stats"
       ${PROJECT_IS_TOP_LEVEL})
option(QKSPEC_TESTS "Build the tests, which need the programs" ${PROJECT_IS_TOP_LEVEL})
option(QKSPEC_UNITY "Compile each library as one unit; OFF gives editors a command for each file" ON)
option(QKSPEC_FUZZ "Build for libFuzzer, with Clang" OFF)
option(QKSPEC_WERROR "Treat compiler warnings as errors" OFF)
set(QKSPEC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(stats)
add_subdirectory(qk)
if(NOT QKSPEC_PROGRAMS)
  return()
endif()

add_subdirectory(bench)
add_subdirectory(cli)
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(QKSPEC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
