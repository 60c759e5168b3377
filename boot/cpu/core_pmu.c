#include "bench/platform/platform.h"
#include "pmu/drivers/pmu_ops.h"

void platform_probe_pmu(const struct cpu_identity *cpu, struct pmu *pmu)
{
    pmu_probe_units(get_native_core_ops(cpu), cpu, pmu);
}
