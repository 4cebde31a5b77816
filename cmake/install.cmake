include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/stridewise)
configure_package_config_file(cmake/stridewise-config.cmake.in stridewise-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(stridewise-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS stridewise EXPORT stridewise-targets
        ARCHIVE COMPONENT library LIBRARY COMPONENT library)
install(EXPORT stridewise-targets NAMESPACE stridewise:: DESTINATION ${package_dir} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/stridewise-config.cmake
              ${PROJECT_BINARY_DIR}/stridewise-config-version.cmake
        DESTINATION ${package_dir} COMPONENT library)
