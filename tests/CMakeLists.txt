find_package(Catch2 REQUIRED)

add_library(qkspec_test_support STATIC support/main.cpp support/support.cpp)
target_link_libraries(qkspec_test_support PUBLIC Catch2::Catch2 qkspec::table qkspec::kernels qkspec::stats)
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
endfunction()
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

qkspec_test(toy TWINS toy/plain_model.cpp LIBRARIES qkspec::toy qkspec::eig)
