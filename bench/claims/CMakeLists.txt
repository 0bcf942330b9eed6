# In the order of the verdict table. A claim's file and namespace are its id with underscores.
set(ids
  clustering co-emergence formation-delay symmetry-slowdown
  phase-ablation rerouting phase-channel ginibre-null late-suppression head-taxonomy k-composition
  symmetric-load incremental-validity phase-attenuation head-triage
  tables-from-weights new-models placebo-control symmetry-itself controlled-clustering toy-co-emergence
  runs-from-seeds penalty-gradient full-ban causal-mask size-fingerprint
  text-clustering dense-co-emergence text-slowdown)

foreach(id ${ids})
  string(REPLACE - _ name ${id})
  string(APPEND entries " CLAIM(${name}, \"${id}\")")
  if(SKBUILD)
    continue()
  endif()
  configure_file(main.cpp.in ${name}_main.cpp @ONLY)
  add_executable(claim-${id} ${CMAKE_CURRENT_BINARY_DIR}/${name}_main.cpp)
  target_link_libraries(claim-${id} PRIVATE qkspec::claims qkspec::benchmark_main)
  set_target_properties(claim-${id} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  set_property(GLOBAL APPEND PROPERTY QKSPEC_CLAIM_PROGRAMS claim-${id})
endforeach()

file(CONFIGURE OUTPUT qkspec_claims.hpp CONTENT "#define QKSPEC_FOR_EACH_CLAIM(CLAIM)${entries}\n")
qkspec_library(claims COLD PUBLIC qkspec::harness PRIVATE qkspec::report)
target_include_directories(qkspec_claims PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
