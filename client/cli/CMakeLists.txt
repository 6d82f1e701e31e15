add_executable(lloyd
  call.c cluster.c datasets.c embedded.c fit.c fit_arguments.c fit_outputs.c follower.c jobs.c
  json.c keygen.c listing.c main.c outline.c predict.c progress.c reading.c selection.c show.c
  signals.c start.c summary.c terminal.c venue.c words.c)
target_link_libraries(lloyd client master shell worker PkgConfig::jansson)
