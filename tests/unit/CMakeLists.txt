pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

add_library(unit_main STATIC main.c)
target_link_libraries(unit_main PUBLIC PkgConfig::check base)

# unit_suite(NAME LIBRARY...) builds test_NAME.c, which defines add_tests().
function(unit_suite name)
  add_executable(test_${name} test_${name}.c)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test_${name} unit_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

unit_suite(options base)

add_library(unit_scratch STATIC scratch.c)
target_link_libraries(unit_scratch PUBLIC format PkgConfig::check)
unit_suite(cgroup unit_scratch)
unit_suite(delimited unit_scratch)
unit_suite(input unit_scratch)
unit_suite(libsvm unit_scratch)
unit_suite(output unit_scratch)
unit_suite(exact sim)
unit_suite(kernels sim tested_kernels)
unit_suite(properties sim tested_kernels)
unit_suite(wire sim channel)
unit_suite(seeding engine)
unit_suite(margins sim)
unit_suite(failover sim)

add_library(unit_peers STATIC peers.c)
target_link_libraries(unit_peers PUBLIC unit_scratch channel)
unit_suite(access unit_peers)
unit_suite(channel unit_peers)
