add_library(channel STATIC channel.c endpoint.c transfers.c)
target_link_libraries(channel PUBLIC wire PkgConfig::libzmq)

add_library(shell STATIC daemon.c shell.c)
target_link_libraries(shell PUBLIC channel PkgConfig::libuv)
