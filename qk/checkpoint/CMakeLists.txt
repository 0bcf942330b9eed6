qkspec_library(checkpoint
  PUBLIC qkspec::support
  PRIVATE qkspec::hub nlohmann_json::nlohmann_json ZLIB::ZLIB)
