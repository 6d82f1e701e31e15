# The core links neither ZeroMQ, libuv nor SQLite, so the build keeps I/O out of it.
add_library(master STATIC
  attach.c sightings.c clients.c datasets.c followers.c job_requests.c jobs.c journal.c master.c nodes.c
  outcomes.c placement.c plan.c queue.c run_steps.c run_tasks.c runs.c status.c
  transfers.c uploads.c store/memory.c
  fit/admission.c fit/fit.c fit/init.c fit/lloyd.c fit/refill.c fit/round.c
  fit/averages.c fit/breathing.c fit/ends.c fit/examples.c fit/local.c fit/refine.c
  fit/sight.c fit/step3.c fit/step5.c)
target_link_libraries(master PUBLIC engine wire_views)

add_library(database STATIC store/database.c)
target_link_libraries(database PUBLIC base proto PRIVATE PkgConfig::sqlite3)

add_executable(lloyd-master main.c)
target_link_libraries(lloyd-master master database daemon)
