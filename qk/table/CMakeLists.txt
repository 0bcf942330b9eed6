qkspec_library(table
  SOURCES cells.cpp csv.cpp encoding.cpp journal.cpp parquet.cpp provenance.cpp table.cpp thrift.cpp
  PUBLIC qkspec::support
  PRIVATE nlohmann_json::nlohmann_json Snappy::snappy)
