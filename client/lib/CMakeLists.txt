add_library(client STATIC connection.c jobs.c model.c queries.c upload.c)
target_link_libraries(client PUBLIC channel schema PRIVATE PkgConfig::libxxhash)
