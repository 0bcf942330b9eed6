qkspec_library(scan
  SOURCES ablate.cpp behaviour.cpp checkpoints.cpp copies.cpp scan.cpp sequences.cpp summary.cpp
          sweep.cpp tokens.cpp weights.cpp
  PUBLIC qkspec::forward qkspec::table)
