find_package(nanobind CONFIG REQUIRED)
# These two settings are for nanobind's own library.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS commands.cpp core.cpp models.cpp tables.cpp)
target_link_libraries(_core PRIVATE qkspec::cli)
# Once installed, the module still finds libraries that lie outside the loader's path.
set_target_properties(_core PROPERTIES
  UNITY_BUILD ${QKSPEC_UNITY} EXPORT_COMPILE_COMMANDS ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS _core DESTINATION qkspec COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data DESTINATION qkspec COMPONENT python EXCLUDE_FROM_ALL)
