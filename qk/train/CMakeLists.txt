qkspec_library(train
  PUBLIC qkspec::kernels qkspec::table
  PRIVATE qkspec::spectra qkspec::stats)
