qkspec_library(stats
  PRIVATE $<BUILD_INTERFACE:Boost::headers> OpenMP::OpenMP_CXX)
