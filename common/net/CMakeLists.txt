add_library(channel STATIC
  channel.c complaints.c dialler.c endpoint.c frames.c gate.c keys.c link.c listener.c sentry.c
  transfers.c)
target_link_libraries(channel PUBLIC wire PkgConfig::libzmq PRIVATE PkgConfig::libxxhash)

add_library(shell STATIC shell.c)
target_link_libraries(shell PUBLIC channel PkgConfig::libuv)

pkg_check_modules(libmicrohttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(libsystemd REQUIRED IMPORTED_TARGET libsystemd)
add_library(daemon STATIC daemon.c metrics.c)
target_link_libraries(daemon PUBLIC shell PRIVATE PkgConfig::libmicrohttpd PkgConfig::libsystemd)
