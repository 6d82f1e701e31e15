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

add_custom_command(
  OUTPUT play.pb-c.c play.pb-c.h
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/proto --c_out=.
          ${CMAKE_CURRENT_SOURCE_DIR}/play.proto
  DEPENDS play.proto)
add_library(fuzz_theatre STATIC mutator.c theatre.c play.pb-c.c)
target_link_libraries(fuzz_theatre PUBLIC sim vault_on_disk)
target_include_directories(fuzz_theatre SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(fuzz_theatre PUBLIC ATTACHED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/attached")

fuzz_target(master fuzz_theatre)
fuzz_target(worker fuzz_theatre)
fuzz_target(frames fuzz_theatre channel)

add_executable(write_plays write_plays.c)
target_link_libraries(write_plays fuzz_theatre)
add_dependencies(fuzzers write_plays)
