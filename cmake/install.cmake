include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS markova_cli)
if(TARGET markova_mpi)
  install(TARGETS markova_mpi LIBRARY DESTINATION lib/markova)
endif()
install(DIRECTORY python/markova/models/ DESTINATION share/markova)

# The export names the libraries behind markova_internal, which is not installed.
foreach(library IN LISTS markova_runtime_libraries)
  get_property(installed TARGET ${library} PROPERTY IMPORTED)
  if(NOT installed)
    message(STATUS "${library} is fetched, so markova's C++ library will not be installed")
    return()
  endif()
  target_link_libraries(markova INTERFACE $<INSTALL_INTERFACE:$<LINK_ONLY:${library}>>)
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/markova)
install(TARGETS markova EXPORT markova-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/markova TYPE INCLUDE)
install(EXPORT markova-targets NAMESPACE markova:: DESTINATION ${package_dir})
write_basic_package_version_file(markova-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/markova-config.cmake ${PROJECT_BINARY_DIR}/markova-config-version.cmake
        DESTINATION ${package_dir})
install(DIRECTORY cmake/find DESTINATION ${package_dir})
