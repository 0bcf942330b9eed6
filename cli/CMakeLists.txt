add_executable(qkspec ablate.cpp eig.cpp main.cpp report.cpp reproduce.cpp scan.cpp stats.cpp train.cpp)
target_link_libraries(qkspec PRIVATE
  qkspec::claims qkspec::options qkspec::report qkspec::scan qkspec::toy nlohmann_json::nlohmann_json)
