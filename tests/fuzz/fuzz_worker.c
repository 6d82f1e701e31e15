/* The worker's core, with any orders from its master. */
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/theatre.h"

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    return mutator_change(&lloyd__play__descriptor, bytes, size, most, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    theatre_stage(bytes, size, VICTIM_WORKER);
    return 0;
}
