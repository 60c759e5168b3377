/* Energy and temperature. Intel SDM volume 3B, chapter 15; AMD's Processor Programming References. */
#pragma once

#include "pmu/cpu/topology.h"

enum energy_domain { ENERGY_PACKAGE, ENERGY_CORES, ENERGY_DOMAIN_COUNT };
enum { ENERGY_WIDTH = 32 };

struct cpu_sensors {
    double joules_per_unit;
    uint32_t energy_msrs[ENERGY_DOMAIN_COUNT]; /* 0 for an absent domain. */
    enum pmu_scope cores_energy_scope;         /* Of ENERGY_CORES: one core on AMD, the package on Intel. */
    bool has_thermal_status;
    unsigned tj_max; /* Degrees Celsius, or 0 if unknown. */
};

/* Runs on the acquired CPU. */
void probe_thermal_sensor(const struct cpu_identity *cpu, struct cpu_sensors *sensors);

struct thermal_reading {
    bool has_celsius, throttled;
    int celsius;
};

[[nodiscard]] bool read_thermal_status(const struct cpu_sensors *sensors, struct thermal_reading *reading);
