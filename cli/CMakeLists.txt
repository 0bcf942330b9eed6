add_executable(qkspec arguments.cpp main.cpp train.cpp)
target_link_libraries(qkspec PRIVATE qkspec::toy Boost::program_options)
