add_library(client STATIC connection.c inputs.c jobs.c model.c queries.c upload.c)
set_source_files_properties(jobs.c PROPERTIES COMPILE_OPTIONS -O3) # to vectorise widening labels
target_link_libraries(client PUBLIC channel embedded schema PRIVATE PkgConfig::libxxhash)

add_library(liblloyd SHARED lloyd.c)
target_link_libraries(liblloyd PRIVATE client)
target_link_options(liblloyd PRIVATE LINKER:--exclude-libs,ALL,--as-needed)
if(NOT LLOYD_SANITIZE) # whose runtime is the program's to bring
  target_link_options(liblloyd PRIVATE LINKER:--no-undefined)
endif()
# Before 1.0, each minor version may change the structures.
set_target_properties(liblloyd PROPERTIES
  OUTPUT_NAME lloyd EXPORT_NAME lloyd PUBLIC_HEADER lloyd.h
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
install(TARGETS liblloyd EXPORT lloyd INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT lloyd NAMESPACE lloyd:: FILE lloyd-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lloyd)
write_basic_package_version_file(lloyd-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lloyd-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lloyd)
# Relative, so that it holds under any --prefix.
file(RELATIVE_PATH HEADERS ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(lloyd.pc.in lloyd.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lloyd.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY example DESTINATION ${CMAKE_INSTALL_DATADIR}/lloyd)
