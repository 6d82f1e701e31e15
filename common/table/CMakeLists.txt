add_library(table STATIC table.c)
target_link_libraries(table PUBLIC base)
