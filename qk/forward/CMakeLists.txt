qkspec_library(forward
  PUBLIC qkspec::kernels qkspec::spectra)
