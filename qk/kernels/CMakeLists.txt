qkspec_library(kernels SOURCES attention.cpp machine.cpp panels.cpp rows.cpp PRIVATE qkspec::support)
qkspec_use_highway(qkspec_kernels)
