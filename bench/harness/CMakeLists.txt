qkspec_library(harness COLD
  SOURCES checks.cpp expected.cpp judge.cpp sensitivity.cpp verdict.cpp
  PUBLIC qkspec::evidence qkspec::options)

if(SKBUILD)
  return()
endif()
qkspec_library(benchmark_main COLD
  SOURCES benchmark_main.cpp claim_main.cpp reporter.cpp
  PUBLIC qkspec::harness benchmark::benchmark
  PRIVATE qkspec::eig)
