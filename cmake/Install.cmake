# The program and its data; and, for other CMake projects, qkspec::eig and qkspec::stats.
include(CMakePackageConfigHelpers)

install(TARGETS qkspec)
install(TARGETS bench-eigen OPTIONAL)
install(FILES bench/speed/peers/eig_peer.py DESTINATION ${CMAKE_INSTALL_DATADIR}/qkspec/peers)
install(DIRECTORY data/ DESTINATION ${CMAKE_INSTALL_DATADIR}/qkspec)
install(FILES results/reference/bench-eigen.csv results/reference/bench-eigen.csv.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/qkspec)
install(FILES results/reference/bench-eigen.accuracy.csv
        DESTINATION ${CMAKE_INSTALL_DATADIR}/qkspec OPTIONAL)
install(FILES ${PROJECT_BINARY_DIR}/cli/qkspec.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/cli/qkspec.bash RENAME qkspec
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md CITATION.cff TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES qk/eig/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/qk/eig)
install(FILES stats/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/stats)
install(DIRECTORY results/reference DESTINATION ${CMAKE_INSTALL_DOCDIR}/results
        FILES_MATCHING PATTERN *.svg PATTERN verdicts.md)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/qkspec)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/qkspec)
install(FILES qk/eig/eig.hpp DESTINATION ${headers}/qk/eig)
install(DIRECTORY stats DESTINATION ${headers} FILES_MATCHING PATTERN *.hpp)
install(TARGETS qkspec_eig qkspec_stats qkspec_support EXPORT qkspec INCLUDES DESTINATION ${headers})
install(EXPORT qkspec NAMESPACE qkspec:: FILE qkspecTargets.cmake DESTINATION ${package})
write_basic_package_version_file(qkspecConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/qkspecConfig.cmake ${PROJECT_BINARY_DIR}/qkspecConfigVersion.cmake
        DESTINATION ${package})
