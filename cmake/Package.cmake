# The Debian package. dpkg-shlibdeps finds the libraries that the program needs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The qkspec authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CPU benchmark suite for the paper Fingerprint, Not Blueprint")
set(CPACK_PACKAGE_DESCRIPTION [[
qkspec gives a verdict on each claim of the paper (arXiv 2607.06621), and
measures the attention heads of other language models in the same way. The
package also has its eigenvalue solver and its statistics as C++ libraries.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/CompressManual.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
# What qkspecConfig.cmake looks for.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, libhwy-dev, libopenblas-dev, libssl-dev")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
