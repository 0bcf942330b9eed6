qkspec_library(schema
  PUBLIC qkspec::table
  PRIVATE qkspec::stats)
