qkspec_library(eig
  SOURCES armadillo.cpp batched.cpp dense.cpp eig.cpp eigen.cpp lanes.cpp lapack.cpp verify.cpp
  PRIVATE qkspec::support LAPACK::LAPACK $<BUILD_INTERFACE:Eigen3::Eigen>)
target_include_directories(qkspec_eig SYSTEM PRIVATE ${ARMADILLO_INCLUDE_DIRS})
qkspec_use_highway(qkspec_eig)
