qkspec_library(evidence COLD
  PUBLIC qkspec::plan qkspec::stats
  PRIVATE qkspec::hub nlohmann_json::nlohmann_json)
file(RELATIVE_PATH installed_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/qkspec)
target_compile_definitions(qkspec_evidence PRIVATE
  QKSPEC_SOURCE_DATA="${PROJECT_SOURCE_DIR}/data" QKSPEC_INSTALLED_DATA="${installed_data}")
