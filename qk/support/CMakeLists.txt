qkspec_library(support APART build_info.cpp
  PUBLIC fmt::fmt
  PRIVATE OpenMP::OpenMP_CXX OpenSSL::Crypto)

set(commit_header ${CMAKE_CURRENT_BINARY_DIR}/qkspec_commit.hpp)
add_custom_target(qkspec_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_header}
          -P ${PROJECT_SOURCE_DIR}/cmake/Commit.cmake
  BYPRODUCTS ${commit_header} COMMENT "Reading the commit" VERBATIM)
add_dependencies(qkspec_support qkspec_commit)
target_include_directories(qkspec_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(qkspec_support PRIVATE
  QKSPEC_VERSION="${PROJECT_VERSION}"
  QKSPEC_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
