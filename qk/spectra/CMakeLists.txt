qkspec_library(spectra SOURCES measures.cpp PUBLIC qkspec::eig qkspec::support qkspec::stats)
