add_library(channel STATIC
  channel.c complaints.c dialler.c endpoint.c frames.c gate.c keys.c link.c listener.c sentry.c
  transfers.c)
target_link_libraries(channel PUBLIC wire PkgConfig::libzmq PRIVATE PkgConfig::libxxhash)

add_library(shell STATIC daemon.c shell.c)
target_link_libraries(shell PUBLIC channel PkgConfig::libuv)

pkg_check_modules(libmicrohttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
add_library(metrics STATIC metrics.c)
target_link_libraries(metrics PUBLIC shell PRIVATE PkgConfig::libmicrohttpd)
