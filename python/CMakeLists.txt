find_package(nanobind CONFIG REQUIRED)
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(_core PRIVATE qkspec::cli)

install(TARGETS _core DESTINATION qkspec)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data DESTINATION qkspec)
