add_library(embedded STATIC embedded.c switchboard.c)
target_link_libraries(embedded PUBLIC master worker)

# Python finds it from the program, so it lies in the same place beside bin/, built or installed.
add_library(python_module MODULE module.c)
target_compile_options(python_module PRIVATE -O3) # to vectorise widening labels
target_link_libraries(python_module PRIVATE embedded)
target_link_options(python_module PRIVATE LINKER:--exclude-libs,ALL,--as-needed)
set_target_properties(python_module PROPERTIES
  PREFIX "" OUTPUT_NAME embedded LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lloyd)
install(TARGETS python_module DESTINATION lib/lloyd)
