add_library(format STATIC
  array.c cell.c census.c columns.c decoder.c delimited.c detect.c digits.c doubts.c dress.c
  files.c findings.c gunzip.c header.c input.c intake.c labels.c layout.c libarchive.c libsvm.c
  load.c matrix.c meaning.c names.c notation.c npy.c npz.c number.cpp onedal.c output.c paths.c
  pieces.c pile.c quote.c reader.c recode.c record.c region.c results.c roles.c rows.c sample.c
  source.c sparse.c string_list.c summary.c text.c unpack.c vecs.c weights.c)
target_link_libraries(format PUBLIC table PRIVATE PkgConfig::zlib ${CMAKE_DL_LIBS})
target_include_directories(format PRIVATE ${libarchive_INCLUDE_DIRS})

# number.cpp needs no C++ runtime: std::to_chars alone is taken from the static library.
set_source_files_properties(number.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
target_link_options(format INTERFACE -static-libstdc++)
