qkspec_library(scan SOURCES scan.cpp weights.cpp PUBLIC qkspec::spectra qkspec::table PRIVATE qkspec::kernels)
