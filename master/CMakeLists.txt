# The core links neither ZeroMQ, libuv nor SQLite, so the build keeps I/O out of it.
add_library(master STATIC
  lifetimes.c master.c membership.c metrics.c status.c store/memory.c
  base/clients.c base/journal.c base/nodes.c
  data/attach.c data/datasets.c data/memo.c data/placement.c data/sightings.c data/transfers.c
  data/uploads.c
  jobs/budget.c jobs/followers.c jobs/job_requests.c jobs/jobs.c jobs/needs.c jobs/outcomes.c
  jobs/plan.c jobs/queue.c jobs/run_sources.c jobs/run_steps.c jobs/run_surveys.c jobs/run_tasks.c
  jobs/runs.c
  fit/admission.c fit/fit.c fit/init.c fit/lloyd.c fit/means.c fit/polish.c fit/refill.c fit/round.c
  fit/averages.c fit/breathing.c fit/effort.c fit/ends.c fit/examples.c fit/local.c fit/refine.c
  fit/labelling.c fit/sight.c fit/step3.c fit/step5.c)
target_link_libraries(master PUBLIC engine wire_views)

add_library(database STATIC store/database.c)
target_link_libraries(database PUBLIC base proto PRIVATE PkgConfig::sqlite3)

add_executable(lloyd-master main.c)
target_link_libraries(lloyd-master master database daemon)
