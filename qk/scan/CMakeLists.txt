qkspec_library(scan
  PUBLIC qkspec::forward qkspec::options qkspec::schema
  PRIVATE nlohmann_json::nlohmann_json)
