qkspec_library(options COLD
               PUBLIC qkspec::table PRIVATE Boost::program_options)
