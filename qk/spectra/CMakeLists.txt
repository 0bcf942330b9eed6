qkspec_library(spectra
  SOURCES circuits.cpp factors.cpp measures.cpp null.cpp
  PUBLIC qkspec::checkpoint qkspec::eig qkspec::stats)
