# The project that `run` cross-compiles. Headers are this machine's, and the linker drops the
# functions that these tests never call, so only Highway and OpenBLAS are needed for ARM.
cmake_minimum_required(VERSION 3.25)
project(qkspec_arm LANGUAGES CXX)
get_filename_component(root ../.. ABSOLUTE)
include(${root}/cmake/Options.cmake)
add_compile_options(-fopenmp -ffunction-sections -Wno-psabi -Wno-maybe-uninitialized)
include_directories(${root} SYSTEM /usr/include/eigen3)
add_library(hwy::hwy INTERFACE IMPORTED)

file(GLOB_RECURSE product CONFIGURE_DEPENDS ${root}/qk/kernels/*.cpp ${root}/qk/eig/*.cpp
  ${root}/bench/speed/accuracy/*.cpp ${root}/stats/random.cpp ${root}/qk/support/error.cpp
  ${root}/qk/support/parallel.cpp ${root}/qk/support/progress.cpp)
file(GLOB tests CONFIGURE_DEPENDS *.cpp ../kernels/*.cpp ../eig/*.cpp ../support/main.cpp
  ../support/support.cpp)
set_source_files_properties(${tests} PROPERTIES COMPILE_OPTIONS -O0)
add_executable(test-arm ${product} ${tests})
qkspec_use_highway(test-arm)
target_compile_definitions(test-arm PRIVATE FMT_HEADER_ONLY
  QKSPEC_SKIPPED=77 QKSPEC_SOURCE_DIR="${root}" QKSPEC_BIN_DIR="")
target_link_options(test-arm PRIVATE -fopenmp LINKER:--gc-sections LINKER:-rpath-link,${LIBRARIES})
target_link_libraries(test-arm PRIVATE ${LIBRARIES}/libhwy.so.1
  ${LIBRARIES}/openblas-pthread/libopenblas.so.0)
