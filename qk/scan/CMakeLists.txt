qkspec_library(scan
  PUBLIC qkspec::forward qkspec::table
  PRIVATE nlohmann_json::nlohmann_json)
