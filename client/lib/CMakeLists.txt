add_library(client STATIC connection.c fit.c upload.c)
target_link_libraries(client PUBLIC channel)
