add_library(exact STATIC exact.c grid.c mean.c random.c)
target_link_libraries(exact PUBLIC base PRIVATE PkgConfig::gmp)
