# The program and its data; and, for other CMake projects, qkspec::eig and qkspec::stats.
include(CMakePackageConfigHelpers)

install(TARGETS qkspec)
install(DIRECTORY data/ DESTINATION ${CMAKE_INSTALL_DATADIR}/qkspec)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/qkspec)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/qkspec)
install(FILES qk/eig/eig.hpp DESTINATION ${headers}/qk/eig)
install(DIRECTORY stats DESTINATION ${headers} FILES_MATCHING PATTERN *.hpp)
install(TARGETS qkspec_eig qkspec_stats qkspec_support EXPORT qkspec INCLUDES DESTINATION ${headers})
install(EXPORT qkspec NAMESPACE qkspec:: FILE qkspecTargets.cmake DESTINATION ${package})
write_basic_package_version_file(qkspecConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/qkspecConfig.cmake ${PROJECT_BINARY_DIR}/qkspecConfigVersion.cmake
        DESTINATION ${package})
