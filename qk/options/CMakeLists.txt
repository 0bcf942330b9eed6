qkspec_library(options COLD
               PUBLIC qkspec::support PRIVATE Boost::program_options)
