#include "bench/selftest/known_failures.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct known_failures known;
    struct error error;
    if (known_failures_parse(&known, bytes, size, &error)) {
        known_failures_match(&known, "not-stuck/general1");
        known_failures_free(&known);
    }
    return 0;
}
