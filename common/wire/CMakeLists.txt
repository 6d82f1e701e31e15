add_library(wire STATIC core.c tables.c wire.c)
target_link_libraries(wire PUBLIC base table proto)

add_library(schema STATIC schema.c)
target_link_libraries(schema PUBLIC wire format)

add_library(wire_views STATIC views.c)
target_link_libraries(wire_views PUBLIC wire engine)
