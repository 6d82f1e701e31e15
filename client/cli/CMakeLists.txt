add_executable(lloyd main.c
  commands/cluster.c commands/datasets.c commands/fit.c commands/jobs.c commands/k_list.c
  commands/keygen.c commands/predict.c commands/retype.c commands/show.c commands/sweep.c
  job/fit_arguments.c job/fit_outputs.c job/fit_rows.c job/follower.c job/report.c
  job/venue.c
  data/outline.c data/reading.c data/selection.c data/start.c
  summary/cluster_table.c summary/summary.c summary/summary_json.c summary/sweep_summary.c
  call/call.c call/libzmq.c call/progress.c call/signals.c
  text/json.c text/listing.c text/terminal.c text/words.c)
target_link_libraries(lloyd client explain PkgConfig::jansson)
target_link_options(lloyd PRIVATE LINKER:--as-needed) # which leaves libzmq to call/libzmq.c
