qkspec_library(spectra
  PUBLIC qkspec::checkpoint qkspec::eig qkspec::stats)
