add_library(engine STATIC
  assignment.c coreset.c lottery.c measure.c seeding.c shortlist.c
  view/census.c view/centres.c view/distance.c view/metric.c view/pairs.c view/survey.c view/view.c
  sums/centroid.c sums/dense.c sums/sparse.c sums/sums.c sums/tally.c sums/update.c
  search/direct.c search/floats.c search/grouping.c search/leads.c search/plain.c
  search/postings.c search/search.c search/squares.c search/triangle.c
  search/screen/axes.c search/screen/balls.c search/screen/bytes.c search/screen/clumps.c search/screen/contest.c
  search/screen/duels.c search/screen/gaps.c search/screen/history.c search/screen/lattice.c
  search/screen/passes.c search/screen/points.c search/screen/relief.c search/screen/roster.c search/screen/screen.c
  search/screen/seeds.c search/screen/shadows.c search/screen/sketch.c search/screen/sweeper.c
  search/screen/upkeep.c)
target_compile_options(engine PRIVATE -O3)
target_link_libraries(engine PUBLIC base table exact kernel)
