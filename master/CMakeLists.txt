# The core links neither ZeroMQ nor libuv, so the build keeps I/O out of it.
add_library(master STATIC
  datasets.c jobs.c master.c peers.c
  fit/admission.c fit/fit.c fit/init.c fit/lloyd.c fit/refill.c fit/round.c fit/step3.c fit/step5.c)
target_link_libraries(master PUBLIC engine wire)

add_executable(lloyd-master main.c)
target_link_libraries(lloyd-master master shell)
