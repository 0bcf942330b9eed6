qkspec_library(toy
  PUBLIC qkspec::kernels qkspec::table
  PRIVATE qkspec::spectra qkspec::stats)
