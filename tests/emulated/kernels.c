#include "tests/emulated/kernels.h"

#if defined(__x86_64__)
extern const struct kernel kernel_emulated_avx512;
#endif

const struct kernel *tested_kernel(size_t index)
{
#if defined(__x86_64__)
    if (index-- == 0)
        return &kernel_emulated_avx512;
#endif
    return kernel_supported(index);
}
