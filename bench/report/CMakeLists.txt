qkspec_library(report COLD
  PUBLIC qkspec::harness
  PRIVATE qkspec::eig nlohmann_json::nlohmann_json)
