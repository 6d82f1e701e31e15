# The core links neither ZeroMQ nor libuv, nor anything that reads files.
add_library(worker STATIC
  chores.c imports.c init_steps.c lanes.c lloyd_steps.c requests.c scene.c session.c shards.c
  survey_steps.c worker.c vault/checksum.c vault/memory.c)
set_source_files_properties(lloyd_steps.c PROPERTIES COMPILE_OPTIONS -O3) # to vectorise narrowing
target_link_libraries(worker PUBLIC engine wire_views PRIVATE PkgConfig::libxxhash)

add_library(vault_on_disk STATIC vault/disk.c vault/fence.c vault/files.c vault/mapping.c)
target_link_libraries(vault_on_disk PUBLIC worker schema PRIVATE PkgConfig::libxxhash)

add_executable(lloyd-worker main.c)
target_link_libraries(lloyd-worker vault_on_disk daemon)
