find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)
find_package(httplib CONFIG QUIET)
if(NOT httplib_FOUND)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
  add_library(httplib::httplib ALIAS PkgConfig::httplib)
endif()
set(skipped 77)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(qkspec_test_support STATIC ${sources})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(qkspec_test_support PRIVATE -O0)
target_link_libraries(qkspec_test_support
  PUBLIC Catch2::Catch2 qkspec::table qkspec::hub qkspec::kernels qkspec::stats Threads::Threads
  PRIVATE httplib::httplib anl)  # httplib calls getaddrinfo_a, which is in libanl before glibc 2.34
if(TARGET Catch2::Catch2WithMain AND Catch2_VERSION_MAJOR GREATER 2)
  target_link_libraries(qkspec_test_support PUBLIC Catch2::Catch2WithMain)
endif()
target_compile_definitions(qkspec_test_support PRIVATE QKSPEC_SKIPPED=${skipped}
  QKSPEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}" QKSPEC_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# One executable and one CTest test for each folder, and one more for each hidden tag that it NEEDS.
# The tests are not optimised, since compiling them takes far longer than running them; PLAIN
# implementations, which do real arithmetic, are.
function(qkspec_test folder)
  cmake_parse_arguments(ARG "" "" "PLAIN;LIBRARIES;NEEDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(test-${folder} ${sources} ${ARG_PLAIN})
  target_compile_options(test-${folder} PRIVATE -O0)
  if(ARG_PLAIN)
    set_source_files_properties(${ARG_PLAIN} PROPERTIES COMPILE_OPTIONS -O3)
  endif()
  target_link_libraries(test-${folder} PRIVATE qkspec_test_support ${ARG_LIBRARIES})
  add_test(NAME ${folder} COMMAND test-${folder})
  set(tests ${folder})
  foreach(tag ${ARG_NEEDS})
    add_test(NAME ${folder}-${tag} COMMAND test-${folder} [${tag}])
    list(APPEND tests ${folder}-${tag})
  endforeach()
  # No test may reach the network, and tests that run side by side must not spin while they wait.
  # Catch2's version 2 passes if a tag selects nothing.
  set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE ${skipped}
                       FAIL_REGULAR_EXPRESSION "No tests ran"
                       ENVIRONMENT "HF_HUB_OFFLINE=1;OMP_WAIT_POLICY=passive")
endfunction()

qkspec_test(stats PLAIN stats/plain.cpp)
qkspec_test(table)
qkspec_test(options LIBRARIES qkspec::scan)
qkspec_test(hub LIBRARIES qkspec::checkpoint)
qkspec_test(checkpoint LIBRARIES qkspec::checkpoint)
qkspec_test(kernels)
qkspec_test(eig PLAIN eig/kinds.cpp LIBRARIES qkspec::accuracy LAPACK::LAPACK)
qkspec_test(spectra LIBRARIES qkspec::scan NEEDS author gpt2)
qkspec_test(forward LIBRARIES qkspec::forward)
qkspec_test(scan LIBRARIES qkspec::scan)
qkspec_test(train PLAIN train/plain_model.cpp LIBRARIES qkspec::train qkspec::scan hwy::hwy
  NEEDS released)
add_library(qkspec_test_synthetic STATIC claims/synthetic.cpp)
target_compile_options(qkspec_test_synthetic PRIVATE ${cold_flags})
target_link_libraries(qkspec_test_synthetic PUBLIC qkspec_test_support qkspec::claims qkspec::report)
qkspec_test(claims LIBRARIES qkspec_test_synthetic NEEDS author denser)
qkspec_test(report LIBRARIES qkspec_test_synthetic nlohmann_json::nlohmann_json)
qkspec_test(cli LIBRARIES nlohmann_json::nlohmann_json)

qkspec_test(speed LIBRARIES qkspec::scan NEEDS numpy)
add_library(closed_form MODULE ${PROJECT_SOURCE_DIR}/examples/peers/closed_form.c)
add_library(faulty_peer MODULE speed/faulty_peer.c)
add_library(misnamed_peer MODULE speed/misnamed_peer.c)
set_target_properties(closed_form faulty_peer misnamed_peer
  PROPERTIES PREFIX "" EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(misnamed_peer PRIVATE LAPACK::LAPACK)
target_link_libraries(closed_form PRIVATE m)
list(GET LAPACK_LIBRARIES 0 lapack)
target_compile_definitions(test-speed PRIVATE QKSPEC_LAPACK="${lapack}"
  QKSPEC_EXAMPLE_PEER="$<TARGET_FILE:closed_form>" QKSPEC_FAULTY_PEER="$<TARGET_FILE:faulty_peer>"
  QKSPEC_MISNAMED_PEER="$<TARGET_FILE:misnamed_peer>")
add_dependencies(test-speed bench-eigen bench-scan closed_form faulty_peer misnamed_peer)

qkspec_test(faults)
qkspec_test(limits)
if(QKSPEC_SANITIZE)
  target_compile_definitions(test-limits PRIVATE QKSPEC_SANITIZED)
endif()

# With copies of some readers, so that a fuzzing build needs no kernels.
set(readers scan/tokens.cpp scan/token_line.cpp train/data/text_files.cpp train/data/vocabulary.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/qk/)
add_library(qkspec_fuzz_targets OBJECT fuzz/targets.cpp ${readers}
  ${PROJECT_SOURCE_DIR}/bench/evidence/denser_run.cpp)
target_link_libraries(qkspec_fuzz_targets
  PUBLIC qkspec::checkpoint qkspec::schema PkgConfig::sentencepiece
  PRIVATE nlohmann_json::nlohmann_json)
qkspec_test(fuzz LIBRARIES qkspec_fuzz_targets)
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/entry.cpp)
target_link_libraries(fuzzer PRIVATE qkspec_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

get_property(claim_programs GLOBAL PROPERTY QKSPEC_CLAIM_PROGRAMS)
foreach(folder claims faults limits report scan train)
  add_dependencies(test-${folder} qkspec)
endforeach()
add_dependencies(test-cli qkspec bench-eigen ${claim_programs})
add_dependencies(test-train bench-train)

add_test(NAME setup COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/setup/run)

if(NOT QKSPEC_SANITIZE)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
           -DBINARY=${PROJECT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
endif()
