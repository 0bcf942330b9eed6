qkspec_library(schema COLD
  PUBLIC qkspec::table
  PRIVATE qkspec::stats)
