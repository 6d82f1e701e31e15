find_program(PROTOC_C protoc-c REQUIRED)

set(schemas api frame model records schema steps table view)
list(TRANSFORM schemas REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/\\1.proto" OUTPUT_VARIABLE inputs)
list(TRANSFORM schemas APPEND ".pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM schemas APPEND ".pb-c.h" OUTPUT_VARIABLE headers)
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. ${inputs}
  DEPENDS ${inputs})

add_library(proto STATIC ${sources})
target_include_directories(proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto PUBLIC PkgConfig::libprotobuf-c)
