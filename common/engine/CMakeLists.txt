add_library(engine STATIC
  assignment.c census.c centres.c coreset.c distance.c grouping.c leads.c lottery.c measure.c metric.c
  pairs.c patch.c plain.c postings.c search.c seeding.c shortlist.c sums.c sums_dense.c sums_sparse.c
  survey.c tally.c triangle.c update.c view.c
  screen/axes.c screen/bytes.c screen/clumps.c screen/contest.c screen/duels.c screen/gaps.c screen/history.c screen/lattice.c screen/passes.c
  screen/relief.c screen/roster.c screen/screen.c screen/seeds.c
  screen/shadows.c screen/sweeper.c screen/sketch.c screen/upkeep.c)
target_compile_options(engine PRIVATE -O3)
target_link_libraries(engine PUBLIC base table exact kernel)
