qkspec_library(eig
  SOURCES armadillo.cpp dense.cpp eig.cpp eigen.cpp lapack.cpp
  PRIVATE qkspec::support LAPACK::LAPACK Eigen3::Eigen)
target_include_directories(qkspec_eig SYSTEM PRIVATE ${ARMADILLO_INCLUDE_DIRS})
