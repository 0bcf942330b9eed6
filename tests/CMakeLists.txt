find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)

add_library(qkspec_test_support STATIC support/checkpoints.cpp support/main.cpp support/parquet_writer.cpp
            support/server.cpp support/support.cpp)
target_link_libraries(qkspec_test_support PUBLIC Catch2::Catch2 qkspec::table qkspec::hub qkspec::kernels qkspec::stats
                      Threads::Threads)
if(TARGET Catch2::Catch2WithMain AND Catch2_VERSION_MAJOR GREATER 2)
  target_link_libraries(qkspec_test_support PUBLIC Catch2::Catch2WithMain)
endif()
target_compile_definitions(qkspec_test_support PRIVATE
  QKSPEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}" QKSPEC_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# One executable and one CTest test for each folder. The tests are not optimised, since compiling
# them takes far longer than running them; TWINS, which do real arithmetic, are.
function(qkspec_test folder)
  cmake_parse_arguments(ARG "" "" "TWINS;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(test-${folder} ${sources} ${ARG_TWINS})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
  target_link_libraries(test-${folder} PRIVATE qkspec_test_support ${ARG_LIBRARIES})
  add_test(NAME ${folder} COMMAND test-${folder})
  # No test may reach the network, and tests that run side by side must not spin while they wait.
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "HF_HUB_OFFLINE=1;OMP_WAIT_POLICY=passive")
endfunction()
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

qkspec_test(stats TWINS stats/plain.cpp)
qkspec_test(table)
qkspec_test(hub)
qkspec_test(checkpoint LIBRARIES qkspec::checkpoint)
qkspec_test(kernels)
qkspec_test(eig TWINS eig/kinds.cpp LIBRARIES qkspec::eig)
qkspec_test(spectra LIBRARIES qkspec::scan)
qkspec_test(forward LIBRARIES qkspec::forward)
qkspec_test(scan LIBRARIES qkspec::scan)
qkspec_test(toy TWINS toy/plain_model.cpp LIBRARIES qkspec::toy qkspec::eig)
add_library(qkspec_test_synthetic STATIC claims/synthetic.cpp)
target_link_libraries(qkspec_test_synthetic PUBLIC qkspec_test_support qkspec::claims qkspec::report)
qkspec_test(claims LIBRARIES qkspec_test_synthetic)
qkspec_test(report LIBRARIES qkspec_test_synthetic)
qkspec_test(cli LIBRARIES nlohmann_json::nlohmann_json)

qkspec_test(faults)
qkspec_test(limits)
if(QKSPEC_SANITIZE)
  target_compile_definitions(test-limits PRIVATE QKSPEC_SANITIZED)
endif()

# With a copy of tokens.cpp, so that a fuzzing build needs no kernels.
add_library(qkspec_fuzz_targets OBJECT fuzz/targets.cpp ${PROJECT_SOURCE_DIR}/qk/scan/tokens.cpp)
target_link_libraries(qkspec_fuzz_targets PUBLIC qkspec::checkpoint qkspec::table)
qkspec_test(fuzz LIBRARIES qkspec_fuzz_targets)
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/entry.cpp)
target_link_libraries(fuzzer PRIVATE qkspec_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

get_property(claim_programs GLOBAL PROPERTY QKSPEC_CLAIM_PROGRAMS)
foreach(folder claims faults limits report scan)
  add_dependencies(test-${folder} qkspec)
endforeach()
add_dependencies(test-cli qkspec bench-eigen ${claim_programs})

if(NOT QKSPEC_SANITIZE)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
           -DBINARY=${PROJECT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
endif()
