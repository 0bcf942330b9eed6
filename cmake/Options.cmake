set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${QKSPEC_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(cold_flags $<$<NOT:$<CONFIG:Debug>>:-Og>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Multiplies and adds are fused only where a kernel says so, so that rounding does not depend on
# the compiler's mood.
add_compile_options(-Wall -Wextra -fno-math-errno -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises these falsely inside fmt and std::string.
  add_compile_options(-Wno-stringop-overflow -Wno-restrict)
endif()
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # In a project that names no build type, the solver would be far slower than LAPACK.
  add_compile_options(-O3 -DNDEBUG)
endif()
if(QKSPEC_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(QKSPEC_WERROR)
  add_compile_options(-Werror)
endif()
if(QKSPEC_SANITIZE)
  add_compile_options(-fsanitize=${QKSPEC_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${QKSPEC_SANITIZE})
endif()

# qkspec_library(<name> [COLD] [SOURCES …] [APART …] [PUBLIC …] [PRIVATE …]) makes qkspec::<name>,
# by default from every source under this folder. Parsing headers is most of a build, so they are
# compiled as one unit, but for those APART. A COLD library is barely optimised, so its hot loops, if
# it has any, belong in the sources that are APART.
function(qkspec_library name)
  cmake_parse_arguments(ARG "COLD" "" "SOURCES;APART;PUBLIC;PRIVATE" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(qkspec_${name} STATIC ${ARG_SOURCES})
  if(ARG_APART)
    set_source_files_properties(${ARG_APART} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  if(ARG_COLD)
    target_compile_options(qkspec_${name} PRIVATE ${cold_flags})
    set_property(SOURCE ${ARG_APART} PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
  endif()
  add_library(qkspec::${name} ALIAS qkspec_${name})
  set_target_properties(qkspec_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_features(qkspec_${name} PUBLIC cxx_std_20)
  target_include_directories(qkspec_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(qkspec_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# For targets with Highway kernels. They keep vectors in arrays, which SVE's and RISC-V's sizeless
# vectors forbid; x86 before AVX2 takes the portable code. The targets that later releases add above
# plain AVX-512 (the bits below its own) would only be the same kernels again.
function(qkspec_use_highway target)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  target_compile_definitions(${target} PRIVATE
    "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
endfunction()
