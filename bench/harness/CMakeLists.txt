qkspec_library(harness
  SOURCES author.cpp checks.cpp data.cpp effects.cpp figures.cpp inputs.cpp own.cpp seeds.cpp
          sensitivity.cpp session.cpp shelf.cpp source.cpp verdict.cpp
  PUBLIC qkspec::options qkspec::scan qkspec::stats qkspec::table
  PRIVATE qkspec::hub qkspec::toy nlohmann_json::nlohmann_json)
file(RELATIVE_PATH installed_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/qkspec)
set_source_files_properties(data.cpp PROPERTIES COMPILE_DEFINITIONS
  "QKSPEC_SOURCE_DATA=\"${PROJECT_SOURCE_DIR}/data\";QKSPEC_INSTALLED_DATA=\"${installed_data}\"")

qkspec_library(benchmark_main
  SOURCES benchmark_main.cpp claim_main.cpp
  PUBLIC qkspec::harness benchmark::benchmark
  PRIVATE qkspec::eig)
