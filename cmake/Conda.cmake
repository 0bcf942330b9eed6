# Builds with the environment that scripts/setup made in QKSPEC_CONDA_PREFIX. It needs no activation:
# its compiler writes the libraries' folder into each program. This must come before project().
set(CMAKE_C_COMPILER ${QKSPEC_CONDA_PREFIX}/bin/cc CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER ${QKSPEC_CONDA_PREFIX}/bin/c++ CACHE FILEPATH "")
set(PKG_CONFIG_EXECUTABLE ${QKSPEC_CONDA_PREFIX}/bin/pkg-config CACHE FILEPATH "")
list(PREPEND CMAKE_PREFIX_PATH ${QKSPEC_CONDA_PREFIX})
