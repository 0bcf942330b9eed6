qkspec_library(report COLD
  PUBLIC qkspec::compare qkspec::harness
  PRIVATE qkspec::eig nlohmann_json::nlohmann_json)
