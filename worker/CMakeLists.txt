# The core links neither ZeroMQ nor libuv, so the build keeps I/O out of it.
add_library(worker STATIC init_steps.c lloyd_steps.c session.c shards.c worker.c)
target_link_libraries(worker PUBLIC engine wire)

add_executable(lloyd-worker main.c)
target_link_libraries(lloyd-worker worker shell)
