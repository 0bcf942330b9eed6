qkspec_library(kernels SOURCES attention.cpp dense.cpp machine.cpp panels.cpp rows.cpp spans.cpp
               PUBLIC qkspec::support)
qkspec_use_highway(qkspec_kernels)
