add_library(explain STATIC
  choice.c clustering.c distances.c figures.c fit_page.c html.c plot.c projection.c scatter.c
  scores.c sweep_page.c traits.c)
target_link_libraries(explain PUBLIC client engine)
