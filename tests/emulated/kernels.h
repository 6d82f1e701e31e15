/* The kernels that tests run. */
#pragma once

#include "common/kernel/kernel.h"

/* An emulated AVX-512 kernel on x86-64, then those of kernel_supported(), and then NULL. */
const struct kernel *tested_kernel(size_t index);
