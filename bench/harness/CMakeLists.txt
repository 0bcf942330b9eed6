qkspec_library(harness COLD
  SOURCES checks.cpp expected.cpp judge.cpp libraries.cpp sensitivity.cpp verdict.cpp
  PUBLIC qkspec::evidence qkspec::options
  PRIVATE qkspec::eig CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB)
string(JOIN ", " versions "Armadillo ${ARMADILLO_VERSION_STRING}" "Boost ${Boost_VERSION}"
  "Eigen ${Eigen3_VERSION}" "fmt ${fmt_VERSION}" "Highway ${hwy_VERSION}"
  "nlohmann-json ${nlohmann_json_VERSION}" "SentencePiece ${sentencepiece_VERSION}"
  "Snappy ${Snappy_VERSION}")
target_compile_definitions(qkspec_harness PRIVATE QKSPEC_LIBRARIES="${versions}")

if(SKBUILD)
  return()
endif()
qkspec_library(benchmark_main COLD
  SOURCES benchmark_main.cpp claim_main.cpp reporter.cpp
  PUBLIC qkspec::harness benchmark::benchmark
  PRIVATE qkspec::eig)
