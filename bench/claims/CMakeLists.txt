# In the order of the verdict table. A claim's file and function are its id with underscores.
set(ids
  clustering co-emergence formation-delay symmetry-slowdown
  phase-ablation rerouting phase-channel ginibre-null late-suppression head-taxonomy k-composition
  symmetric-load incremental-validity phase-attenuation
  tables-from-weights new-models placebo-control symmetry-itself controlled-clustering toy-co-emergence)

foreach(id ${ids})
  string(REPLACE - _ function ${id})
  list(APPEND sources ${function}.cpp)
  string(APPEND entries " CLAIM(${function})")
  configure_file(main.cpp.in ${function}_main.cpp @ONLY)
  add_executable(claim-${id} ${CMAKE_CURRENT_BINARY_DIR}/${function}_main.cpp)
  target_link_libraries(claim-${id} PRIVATE qkspec::claims qkspec::benchmark_main)
  set_property(GLOBAL APPEND PROPERTY QKSPEC_CLAIM_PROGRAMS claim-${id})
endforeach()

file(CONFIGURE OUTPUT qkspec_claims.hpp CONTENT "#define QKSPEC_FOR_EACH_CLAIM(CLAIM)${entries}\n")
qkspec_library(claims SOURCES all.cpp delay_share.cpp rope_rules.cpp ${sources} PUBLIC qkspec::harness)
target_include_directories(qkspec_claims PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
