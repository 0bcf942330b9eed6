qkspec_library(toy
  SOURCES evaluate.cpp folded.cpp optimiser.cpp paper_streams.cpp parameters.cpp pass.cpp
          penalty.cpp recipe.cpp run.cpp state.cpp task.cpp trainer.cpp
  PUBLIC qkspec::kernels qkspec::table
  PRIVATE qkspec::spectra qkspec::stats)
