qkspec_library(eig APART eigen.cpp lanes.cpp
  PRIVATE qkspec::support LAPACK::LAPACK $<BUILD_INTERFACE:Eigen3::Eigen>)
target_include_directories(qkspec_eig SYSTEM PRIVATE ${ARMADILLO_INCLUDE_DIRS})
qkspec_use_highway(qkspec_eig)
