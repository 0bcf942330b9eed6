qkspec_library(forward
  SOURCES ablation.cpp attention.cpp block.cpp sample.cpp transformer.cpp
  PUBLIC qkspec::kernels qkspec::spectra)
