add_library(engine STATIC
  assignment.c centres.c distance.c leads.c measure.c pairs.c plain.c search.c seeding.c sums_dense.c
  sums_sparse.c survey.c tally.c update.c view.c
  screen/contest.c screen/duels.c screen/gaps.c screen/grouping.c screen/history.c screen/lattice.c screen/passes.c screen/roster.c
  screen/screen.c screen/seeds.c screen/sketch.c)
target_compile_options(engine PRIVATE -O3)
target_link_libraries(engine PUBLIC base table exact kernel)
