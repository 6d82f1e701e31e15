add_library(table STATIC cutter.c table.c)
target_link_libraries(table PUBLIC base)
target_compile_options(table PRIVATE -O3)
