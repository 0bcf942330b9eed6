qkspec_library(scan
  SOURCES ablate.cpp behaviour.cpp checkpoints.cpp scan.cpp sequences.cpp summary.cpp sweep.cpp
          weights.cpp
  PUBLIC qkspec::forward qkspec::table)
