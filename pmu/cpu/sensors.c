#include "pmu/cpu/sensors.h"

#include "pmu/cpu/msr.h"

#define LEAF_6_EAX_DTS BIT(0)

#define IA32_THERM_STATUS            0x19c
#define THERM_STATUS_THERMAL         BIT(0)
#define THERM_STATUS_PROCHOT         BIT(2)
#define THERM_STATUS_POWER_LIMIT     BIT(10)
#define THERM_STATUS_DIGITAL_READOUT BITS(22, 16)
#define THERM_STATUS_READING_VALID   BIT(31)
#define MSR_TEMPERATURE_TARGET       0x1a2
#define TEMPERATURE_TARGET_TJ_MAX    BITS(23, 16)

void probe_thermal_sensor(const struct cpu_identity *cpu, struct cpu_sensors *sensors)
{
    uint64_t value;
    sensors->has_thermal_status = cpu->vendor == VENDOR_INTEL && (read_cpuid_leaf(6, 0).eax & LEAF_6_EAX_DTS);
    if (sensors->has_thermal_status && read_msr_safe(MSR_TEMPERATURE_TARGET, &value))
        sensors->tj_max = (unsigned)get_bit_field(TEMPERATURE_TARGET_TJ_MAX, value);
}

bool read_thermal_status(const struct cpu_sensors *sensors, struct thermal_reading *reading)
{
    uint64_t status;
    if (!sensors->has_thermal_status || !read_msr_safe(IA32_THERM_STATUS, &status) || !status)
        return false;
    *reading = (struct thermal_reading){
        .has_celsius = sensors->tj_max && (status & THERM_STATUS_READING_VALID),
        .throttled = status & (THERM_STATUS_THERMAL | THERM_STATUS_PROCHOT | THERM_STATUS_POWER_LIMIT),
        .celsius = (int)sensors->tj_max - (int)get_bit_field(THERM_STATUS_DIGITAL_READOUT, status),
    };
    return true;
}
