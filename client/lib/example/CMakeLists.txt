cmake_minimum_required(VERSION 3.22)
project(points LANGUAGES C)

find_package(lloyd 0.1 REQUIRED)
add_executable(points points.c)
target_link_libraries(points lloyd::lloyd)
