add_library(fuzz_harness STATIC harness.c)
target_link_libraries(fuzz_harness PUBLIC format)

add_custom_target(fuzzers)

# fuzz_target(NAME LIBRARY...) builds fuzz_NAME.c.
function(fuzz_target name)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} fuzz_harness ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

fuzz_target(text)
fuzz_target(binary PkgConfig::libarchive)
fuzz_target(model client PkgConfig::libxxhash)
