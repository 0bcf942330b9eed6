qkspec_library(options SOURCES arguments.cpp PUBLIC qkspec::support PRIVATE Boost::program_options)
