add_library(base STATIC alloc.c arena.c buffer.c cgroup.c clock.c error.c log.c on_demand.c options.c
  pool.c)
target_link_libraries(base PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
