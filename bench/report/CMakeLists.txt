qkspec_library(report
  SOURCES files.cpp terminal.cpp
  PUBLIC qkspec::harness
  PRIVATE qkspec::eig nlohmann_json::nlohmann_json)
