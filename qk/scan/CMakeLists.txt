qkspec_library(scan COLD APART behaviour.cpp
  PUBLIC qkspec::forward qkspec::options qkspec::schema
  PRIVATE nlohmann_json::nlohmann_json)
