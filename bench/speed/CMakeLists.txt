qkspec_library(speed COLD
  SOURCES peer.cpp timing.cpp
  PUBLIC qkspec::benchmark_main qkspec::kernels qkspec::report)
target_compile_definitions(qkspec_speed PRIVATE QKSPEC_PEERS="${CMAKE_CURRENT_SOURCE_DIR}/peers")

qkspec_library(accuracy SOURCES accuracy/exact.cpp accuracy/hard_kinds.cpp
  PUBLIC qkspec::eig qkspec::stats PRIVATE Boost::headers)
# GCC 12 raises this falsely inside Boost.Multiprecision.
target_compile_options(qkspec_accuracy PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_executable(bench-train train.cpp)
target_link_libraries(bench-train PRIVATE qkspec::speed qkspec::train)

add_executable(bench-scan check_race.cpp memory.cpp scan.cpp)
target_link_libraries(bench-scan PRIVATE qkspec::speed qkspec::hub qkspec::scan nlohmann_json::nlohmann_json)
add_dependencies(bench-scan qkspec)

add_executable(bench-eigen attempt.cpp contenders.cpp eigen.cpp batch_timings.cpp external_solvers.cpp workloads.cpp)
target_link_libraries(bench-eigen PRIVATE qkspec::accuracy qkspec::speed qkspec::hub qkspec::spectra
  ${CMAKE_DL_LIBS})

# Eigen chooses its vector code when it is compiled, so a fair race needs a build for each set.
# Renaming its namespace keeps the builds' templates apart.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -mavx512f -mavx512dq -mavx512vl -mfma)
  foreach(set avx2 avx512)
    add_library(qkspec_eigen_${set} STATIC ${PROJECT_SOURCE_DIR}/qk/eig/eigen.cpp)
    target_link_libraries(qkspec_eigen_${set} PRIVATE qkspec::support Eigen3::Eigen)
    target_compile_options(qkspec_eigen_${set} PRIVATE ${${set}_flags} -ffp-contract=fast -w)
    # Its code for small fixed orders takes minutes to compile, and matters only to a real race.
    if(NOT QKSPEC_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
      target_compile_definitions(qkspec_eigen_${set} PRIVATE QKSPEC_EIGEN_FIXED_ORDERS)
    endif()
    target_compile_definitions(qkspec_eigen_${set} PRIVATE
      Eigen=Eigen_${set} solve_with_eigen=solve_with_eigen_${set})
    set_target_properties(qkspec_eigen_${set} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(bench-eigen PRIVATE qkspec_eigen_${set})
  endforeach()
endif()
