# Runs before pip's build chooses a compiler. If the system's libraries do not serve, conda-forge's
# are installed. They go into Python's own conda environment, since the module loads them for as long
# as it is installed, and pip may delete the checkout at once.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix)"
                OUTPUT_VARIABLE python_home OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(libraries ${python_home}/share/qkspec)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env BUILD=${libraries} QKSPEC_PYTHON_HOME=${python_home}
          bash ${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup pip -DSKBUILD=${SKBUILD}
          "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
  RESULT_VARIABLE refused)
# After a refusal, whose remedies are printed, the user's own definitions may yet find the libraries.
if(NOT refused AND EXISTS ${libraries}/conda-forge/qkspec-pins)
  set(QKSPEC_CONDA_PREFIX ${libraries}/conda-forge)
  include(${CMAKE_CURRENT_LIST_DIR}/Conda.cmake)
  # A process has one C++ library, and NumPy would load the system's, which is too old for the module.
  # So Python loads this one as it starts. It serves older programs too.
  set(cxx_library ${QKSPEC_CONDA_PREFIX}/lib/libstdc++.so.6)
  file(WRITE ${CMAKE_BINARY_DIR}/qkspec-libstdcxx.pth
       "import ctypes, os; os.path.exists(r'${cxx_library}') and ctypes.CDLL(r'${cxx_library}')\n")
  install(FILES ${CMAKE_BINARY_DIR}/qkspec-libstdcxx.pth DESTINATION . COMPONENT python)
endif()
