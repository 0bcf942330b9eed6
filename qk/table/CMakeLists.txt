qkspec_library(table
  SOURCES cells.cpp csv.cpp encoding.cpp provenance.cpp table.cpp
  PUBLIC qkspec::support
  PRIVATE nlohmann_json::nlohmann_json)
