qkspec_library(compare COLD
  PUBLIC qkspec::evidence)
