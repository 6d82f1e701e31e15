add_executable(lloyd
  embedded.c fit.c fit_arguments.c fit_outputs.c json.c main.c progress.c signals.c summary.c
  terminal.c)
target_link_libraries(lloyd client format master shell worker PkgConfig::jansson)
