add_library(format STATIC
  cell.c delimited.c detect.c input.c labels.c layout.c libsvm.c names.c npy.c number.cpp output.c paths.c
  quote.c record.c results.c rows.c source.c string_list.c text.c)
target_link_libraries(format PUBLIC table)

# number.cpp needs no C++ runtime: std::to_chars alone is taken from the static library.
set_source_files_properties(number.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
target_link_options(format INTERFACE -static-libstdc++)
