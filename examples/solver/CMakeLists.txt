# Uses an installed qkspec: cmake -S . -B build -DCMAKE_PREFIX_PATH=… && cmake --build build
# Or fetches and builds it:  cmake -S . -B build -DQKSPEC_URL=<git URL> && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(solver_example LANGUAGES CXX)

if(QKSPEC_URL)
  set(QKSPEC_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(qkspec GIT_REPOSITORY ${QKSPEC_URL} GIT_TAG ${QKSPEC_TAG})
  FetchContent_MakeAvailable(qkspec)
else()
  find_package(qkspec REQUIRED)
endif()

add_executable(solver_example main.cpp)
target_link_libraries(solver_example PRIVATE qkspec::eig qkspec::stats)
