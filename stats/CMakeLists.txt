qkspec_library(stats
  SOURCES adjust.cpp correlation.cpp describe.cpp intervals.cpp mann_whitney.cpp permutation.cpp
          random.cpp test.cpp
  PRIVATE $<BUILD_INTERFACE:Boost::headers> OpenMP::OpenMP_CXX)
