add_executable(qkspec ablate.cpp eig.cpp help.cpp main.cpp report.cpp reproduce.cpp scan.cpp stats.cpp
               train.cpp)
target_link_libraries(qkspec PRIVATE
  qkspec::claims qkspec::options qkspec::report qkspec::scan qkspec::toy nlohmann_json::nlohmann_json)

add_custom_command(TARGET qkspec POST_BUILD
  COMMAND qkspec manual > qkspec.1
  COMMAND qkspec completion > qkspec.bash
  BYPRODUCTS qkspec.1 qkspec.bash VERBATIM)
