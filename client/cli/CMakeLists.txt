add_executable(lloyd
  call.c cluster.c cluster_table.c datasets.c embedded.c fit.c fit_arguments.c fit_outputs.c
  fit_rows.c follower.c jobs.c json.c k_list.c keygen.c listing.c main.c outline.c predict.c
  progress.c reading.c report.c retype.c selection.c show.c signals.c start.c summary.c sweep.c
  sweep_summary.c terminal.c venue.c words.c)
target_link_libraries(lloyd client explain master shell worker PkgConfig::jansson)
