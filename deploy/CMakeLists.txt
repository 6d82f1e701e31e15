# What `cmake --install` and the Debian package hold. client/lib installs the library.
include(GNUInstallDirs)

install(TARGETS lloyd lloyd-master lloyd-worker)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/ DESTINATION ${CMAKE_INSTALL_DATADIR}/lloyd/proto
        FILES_MATCHING PATTERN *.proto)
install(FILES example.csv DESTINATION ${CMAKE_INSTALL_DATADIR}/lloyd)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

foreach(program lloyd lloyd-master lloyd-worker)
  install(FILES completion.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

# When installing rather than building, since it runs the programs.
set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  [[${CMAKE_CURRENT_SOURCE_DIR}/man-pages]] [[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}]] [[${pages}]])")
install(DIRECTORY ${pages} TYPE MAN)
install(CODE "file(REMOVE_RECURSE [[${pages}]])") # they may be root's

file(READ systemd/common.conf COMMON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS systemd/common.conf)
foreach(unit lloyd-master.service lloyd-worker.service)
  configure_file(systemd/${unit}.in ${unit} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system)
endforeach()
install(FILES systemd/sysusers.conf RENAME lloyd.conf DESTINATION lib/sysusers.d)

# Only in the package: dpkg keeps an operator's edits, which `cmake --install` would overwrite.
install(FILES systemd/master.env systemd/worker.env DESTINATION /etc/lloyd
        COMPONENT settings EXCLUDE_FROM_ALL)
install(DIRECTORY DESTINATION /etc/lloyd/client-keys COMPONENT settings EXCLUDE_FROM_ALL)
install(DIRECTORY DESTINATION /etc/lloyd/worker-keys COMPONENT settings EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lloyd developers")
set(CPACK_PACKAGE_DESCRIPTION
    "The lloyd command, the master and worker daemons with their systemd units,
and the C client library. The units are not enabled by installing them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libarchive is loaded only when it is needed, so the search for libraries does not find it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13, systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
# CPack could write this, but would warn that Python's module has no soname.
get_target_property(soversion liblloyd SOVERSION)
file(GENERATE OUTPUT shlibs CONTENT "liblloyd ${soversion} lloyd (= ${PROJECT_VERSION})\n")
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
