qkspec_library(report
  SOURCES files.cpp findings.cpp html.cpp json.cpp model_page.cpp scale.cpp svg.cpp terminal.cpp
          verdicts_page.cpp
  PUBLIC qkspec::harness
  PRIVATE qkspec::eig nlohmann_json::nlohmann_json)
