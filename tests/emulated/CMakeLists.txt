add_library(tested_kernels STATIC kernels.c)
target_link_libraries(tested_kernels PUBLIC kernel)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # The product's AVX-512 source over an immintrin.h that emulates it with SSE.
  add_library(kernel_emulated OBJECT ${PROJECT_SOURCE_DIR}/common/kernel/variant.c)
  target_include_directories(kernel_emulated SYSTEM PRIVATE simde_shim)
  target_compile_definitions(kernel_emulated PRIVATE ISA_HEADER="common/kernel/isa_avx512.h"
    kernel_avx512=kernel_emulated_avx512 kernel_avx2=kernel_portable KERNEL_COMPACT)
  target_compile_options(kernel_emulated PRIVATE -O2 -g1 -msse4.2 -Wno-psabi)
  # clang-tidy sees this source in its real form.
  set_target_properties(kernel_emulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_sources(tested_kernels PRIVATE $<TARGET_OBJECTS:kernel_emulated>)
endif()
