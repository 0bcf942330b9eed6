qkspec_library(options SOURCES arguments.cpp describe.cpp
               PUBLIC qkspec::support PRIVATE Boost::program_options)
