# The other tests share this build. Tracing comparisons helps a fuzzer through parsers and handlers,
# and would only slow the rest. The kernels have no paths for it to find.
get_directory_property(kernels DIRECTORY ${PROJECT_SOURCE_DIR}/common/kernel BUILDSYSTEM_TARGETS)
get_directory_property(emulated DIRECTORY ../emulated BUILDSYSTEM_TARGETS)
foreach(library ${kernels} ${emulated})
  target_compile_options(${library} PRIVATE -fno-sanitize=fuzzer-no-link)
endforeach()
foreach(library engine exact explain format sim)
  target_compile_options(${library} PRIVATE -fno-sanitize-coverage=trace-cmp)
endforeach()

# The readers again, with blocks so small that a short input spans many. A fuzzer links these
# objects ahead of the library, whose own are then left out.
get_target_property(format_folder format SOURCE_DIR)
get_target_property(format_sources format SOURCES)
list(FILTER format_sources INCLUDE REGEX "\\.c$")
list(TRANSFORM format_sources PREPEND ${format_folder}/)
add_library(format_in_crumbs OBJECT ${format_sources})
target_compile_definitions(format_in_crumbs PRIVATE "SOURCE_BLOCK=((size_t)16)")
target_link_libraries(format_in_crumbs PUBLIC format)

add_library(fuzz_harness STATIC harness.c)
target_link_libraries(fuzz_harness PUBLIC format)

add_custom_target(fuzzers)

# fuzz_target(NAME LIBRARY...) builds fuzz_NAME.c.
function(fuzz_target name)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} format_in_crumbs fuzz_harness ${ARGN})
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
target_compile_definitions(fuzz_theatre PUBLIC ATTACHED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/attached")

fuzz_target(master fuzz_theatre)
fuzz_target(worker fuzz_theatre)
fuzz_target(frames fuzz_theatre channel)

add_executable(write_plays write_plays.c)
target_link_libraries(write_plays fuzz_theatre)
add_dependencies(fuzzers write_plays)
