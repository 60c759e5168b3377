#include "tests/support/cpus.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/pmuboot/os/cpu_replay.h"

struct test_cpu test_cpu_from_replay(void)
{
    struct test_cpu test_cpu = { .cpu = read_cpu_identity() };
    test_cpu.pmu = enumerate_pmu(&test_cpu.cpu);
    return test_cpu;
}

static struct test_cpu load_cpuid_dump(const char *dump, int size)
{
    struct error error;
    if (!replay_load_cpuid(dump, (size_t)size, REPLAY_FIRST_CPU, &error))
        abort();
    return test_cpu_from_replay();
}

struct test_cpu test_cpu_create_intel(uint32_t signature, unsigned general_counters)
{
    char dump[512];
    return load_cpuid_dump(dump,
                           snprintf(dump, sizeof dump,
                                    "CPU 0:\n"
                                    "0x00000000 0x00: eax=0x0000000a ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"
                                    "0x00000001 0x00: eax=0x%08x ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n"
                                    "0x00000006 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000001 edx=0x00000000\n"
                                    "0x0000000a 0x00: eax=0x0730%02x04 ebx=0x00000000 ecx=0x00000000 edx=0x00000603\n",
                                    signature, general_counters));
}

struct test_cpu test_cpu_create_amd(uint32_t signature)
{
    char dump[512];
    return load_cpuid_dump(dump,
                           snprintf(dump, sizeof dump,
                                    "CPU 0:\n"
                                    "0x00000000 0x00: eax=0x00000001 ebx=0x68747541 ecx=0x444d4163 edx=0x69746e65\n"
                                    "0x00000001 0x00: eax=0x%08x ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n"
                                    "0x80000000 0x00: eax=0x80000001 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n"
                                    "0x80000001 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x10800000 edx=0x00000000\n",
                                    signature));
}

uint64_t test_random_generate(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

unsigned test_random_generate_below(uint64_t *seed, unsigned limit)
{
    return (unsigned)(test_random_generate(seed) % limit);
}
