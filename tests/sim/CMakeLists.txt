add_library(sim STATIC cluster.c data.c desk.c oracle.c scenario.c user.c world.c)
target_link_libraries(sim PUBLIC master worker PkgConfig::gmp PkgConfig::libxxhash)
