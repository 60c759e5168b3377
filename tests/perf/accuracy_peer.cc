// imul_latency for Google Benchmark, and a chain of one-cycle instructions to turn its nanoseconds into cycles.
#include <benchmark/benchmark.h>

#define CHAIN(name, instruction)                                                                                       \
    static void name(benchmark::State &state)                                                                          \
    {                                                                                                                  \
        long value = 1;                                                                                                \
        for (auto _ : state)                                                                                           \
            asm volatile(".rept 100\n" instruction "\n.endr" : "+r"(value) : "r"(3L) : "cc");                          \
    }                                                                                                                  \
    BENCHMARK(name)

CHAIN(imul, "imul %0, %0");
CHAIN(add, "add %1, %0");

BENCHMARK_MAIN();
