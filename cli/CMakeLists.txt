add_subdirectory(statistics)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
qkspec_library(cli COLD SOURCES ${sources} PUBLIC qkspec::claims qkspec::report qkspec::statistics)
add_executable(qkspec main.cpp)
target_compile_options(qkspec PRIVATE ${cold_flags})
target_link_libraries(qkspec PRIVATE qkspec::cli)

add_custom_command(TARGET qkspec POST_BUILD
  COMMAND qkspec manual > qkspec.1
  COMMAND qkspec completion > qkspec.bash
  BYPRODUCTS qkspec.1 qkspec.bash VERBATIM)
