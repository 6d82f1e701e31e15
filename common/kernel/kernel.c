#include "common/kernel/kernel.h"

#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
static bool runs_avx2(void)
{
    /* Every processor with these has F16C too. */
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma");
}

static bool runs_avx512(void)
{
    return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vnni");
}
#endif

const struct kernel *kernel_supported(size_t index)
{
    const struct kernel *supported[3];
    size_t count = 0;
#if defined(__x86_64__)
    if (runs_avx512())
        supported[count++] = &kernel_avx512;
    if (runs_avx2())
        supported[count++] = &kernel_avx2;
#elif defined(__aarch64__)
    supported[count++] = &kernel_neon;
#endif
    supported[count++] = &kernel_portable;
    return index < count ? supported[index] : NULL;
}

const struct kernel *kernel_choose(struct error *error)
{
    const char *name = getenv("LLOYD_KERNEL");
    if (!name || !*name)
        return kernel_supported(0);
    for (size_t i = 0; kernel_supported(i); i++)
        if (strcmp(kernel_supported(i)->name, name) == 0)
            return kernel_supported(i);
    error_set(error, ERROR_INPUT,
              "LLOYD_KERNEL=%s is not a kernel that this processor can run; its best is %s", name,
              kernel_supported(0)->name);
    return NULL;
}
