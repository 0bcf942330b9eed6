qkspec_library(statistics COLD
  PUBLIC qkspec::options qkspec::stats
  PRIVATE qkspec::table nlohmann_json::nlohmann_json)
