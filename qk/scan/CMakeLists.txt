qkspec_library(scan
  PUBLIC qkspec::forward qkspec::options
  PRIVATE nlohmann_json::nlohmann_json)
