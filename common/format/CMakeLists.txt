add_library(format STATIC
  census.c columns.c counters.c detect.c files.c input.c intake.c labels.c load.c meaning.c names.c
  number.cpp output.c paths.c pieces.c pile.c quote.c reader.c region.c results.c roles.c source.c
  string_list.c text.c weights.c
  array/array.c array/decoder.c array/npy.c array/vecs.c
  delimited/cell.c delimited/delimited.c delimited/digits.c delimited/doubts.c delimited/dress.c
  delimited/findings.c delimited/header.c delimited/layout.c delimited/notation.c
  delimited/record.c delimited/rows.c delimited/sample.c delimited/summary.c
  packed/gunzip.c packed/libarchive.c packed/recode.c packed/unpack.c
  sparse/libsvm.c sparse/matrix.c sparse/npz.c sparse/onedal.c sparse/sparse.c)
target_link_libraries(format PUBLIC table PRIVATE PkgConfig::zlib)
target_include_directories(format PRIVATE ${libarchive_INCLUDE_DIRS})

# number.cpp needs no C++ runtime: std::to_chars alone is taken from the static library.
set_source_files_properties(number.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
target_link_options(format INTERFACE -static-libstdc++ -static-libgcc)
