qkspec_library(statistics COLD
  PUBLIC qkspec::options qkspec::stats PRIVATE nlohmann_json::nlohmann_json)
