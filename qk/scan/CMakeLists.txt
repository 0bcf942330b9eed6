qkspec_library(scan
  PUBLIC qkspec::forward qkspec::table)
