qkspec_library(table
  PUBLIC qkspec::support
  PRIVATE nlohmann_json::nlohmann_json Boost::locale Snappy::snappy)
