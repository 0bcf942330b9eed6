file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(qkspec ${sources})
target_compile_options(qkspec PRIVATE ${cold_flags})
target_link_libraries(qkspec PRIVATE qkspec::claims qkspec::report qkspec::statistics)

add_custom_command(TARGET qkspec POST_BUILD
  COMMAND qkspec manual > qkspec.1
  COMMAND qkspec completion > qkspec.bash
  BYPRODUCTS qkspec.1 qkspec.bash VERBATIM)
