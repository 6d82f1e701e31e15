add_library(kernel STATIC kernel.c)
target_link_libraries(kernel PUBLIC base exact)

# Line numbers only: tracking variables through the inlined loops takes longer than compiling them.
if(LLOYD_SANITIZE)
  set(optimisation -O2 -g1 -DKERNEL_COMPACT)
else()
  set(optimisation -O3 -g1)
endif()

# Compiles the kernel's sources over isa_NAME.h. Only these objects get the processor's flags, so
# the programs start on any machine of the family.
function(add_kernel name)
  add_library(kernel_${name} OBJECT variant.c)
  target_compile_definitions(kernel_${name} PRIVATE ISA_HEADER="common/kernel/isa_${name}.h")
  target_compile_options(kernel_${name} PRIVATE ${optimisation} ${ARGN})
  target_sources(kernel PRIVATE $<TARGET_OBJECTS:kernel_${name}>)
endfunction()

add_kernel(portable -O2) # which is as quick as with -O3, at three fifths of the size
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
  add_kernel(avx2 ${avx2_flags})
  add_kernel(avx512 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # GCC's early scheduling hoists so many narrowings that the tile spills.
  add_kernel(neon $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()
