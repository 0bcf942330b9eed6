qkspec_library(statistics COLD
  PUBLIC qkspec::options qkspec::stats PRIVATE qkspec::schema nlohmann_json::nlohmann_json)
