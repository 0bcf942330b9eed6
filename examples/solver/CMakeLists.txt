# After `make install PREFIX=…`: cmake -S . -B build -DCMAKE_PREFIX_PATH=… && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(solver_example LANGUAGES CXX)

find_package(qkspec REQUIRED)
add_executable(solver_example main.cpp)
target_link_libraries(solver_example PRIVATE qkspec::eig)
