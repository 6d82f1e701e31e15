cmake_minimum_required(VERSION 3.22)
project(lloyd VERSION 0.1.0 LANGUAGES C CXX)

option(LLOYD_TESTS "Build the Check suites" OFF)
option(LLOYD_WERROR "Treat warnings as errors" OFF)
set(LLOYD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g") # assertions stay on
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE LLOYD_VERSION="${PROJECT_VERSION}")
# A fused multiply-add rounds differently, and results must not depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
if(LLOYD_WERROR)
  add_compile_options(-Werror)
endif()
if(LLOYD_SANITIZE)
  add_compile_options(-fsanitize=${LLOYD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LLOYD_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library libzmq libprotobuf-c libuv jansson gmp)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

add_subdirectory(common/base)
add_subdirectory(common/table)
add_subdirectory(common/format)
if(LLOYD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
