/* The identity of the current CPU, including its core type on a hybrid CPU. */
#pragma once

#include "pmu/cpu/cpu.h"

enum cpu_vendor { VENDOR_OTHER, VENDOR_INTEL, VENDOR_AMD, VENDOR_HYGON };
#define CPU_VENDOR_IDS "GenuineIntel AuthenticAMD HygonGenuine" /* From VENDOR_INTEL on. */
enum core_type { CORE_TYPE_UNSPECIFIED = 0, CORE_TYPE_ATOM = 0x20, CORE_TYPE_CORE = 0x40 };

enum { CPU_FAMILY_BULLDOZER = 0x15, CPU_FAMILY_ZEN = 0x17, CPU_FAMILY_ZEN3 = 0x19 };

struct cpu_identity {
    enum cpu_vendor vendor;
    char vendor_id[13];
    char name[49];
    unsigned family, model, stepping;
    bool hybrid;
    enum core_type core_type;
    unsigned native_model;
    bool under_hypervisor;
    char hypervisor_id[13];
    bool emulated; /* By QEMU's TCG, whose timing does not represent hardware. */
};

struct cpu_identity read_cpu_identity(void);

static inline bool cpu_is_amd_or_hygon(const struct cpu_identity *cpu)
{
    return cpu->vendor == VENDOR_AMD || cpu->vendor == VENDOR_HYGON;
}

/* The log's `core_type`: "p" or "e" on a hybrid CPU, and nullptr on any other. */
static inline const char *cpu_get_core_type_name(const struct cpu_identity *cpu)
{
    return !cpu->hybrid ? nullptr : cpu->core_type == CORE_TYPE_ATOM ? "e" : "p";
}

/* `models` has one byte for each model number of Intel's family 6. */
bool cpu_is_intel_model(const struct cpu_identity *cpu, const char *models);

#define MODELS_CORE2      "\x0f\x16\x17\x1d"
#define MODELS_BONNELL    "\x1c\x26\x27\x35\x36"
#define MODELS_SILVERMONT "\x37\x4a\x4c\x4d\x5a\x75" /* With Airmont. */
#define MODELS_KNIGHTS    "\x57\x85"
#define MODELS_NEHALEM    "\x1a\x1e\x1f\x2e\x25\x2c\x2f" /* With Westmere. */

static inline bool cpu_is_zen(const struct cpu_identity *cpu)
{
    return cpu_is_amd_or_hygon(cpu) && cpu->family >= CPU_FAMILY_ZEN;
}

/* Family 19h has both Zen 3 and Zen 4. */
static inline bool cpu_is_zen3(const struct cpu_identity *cpu)
{
    return cpu->family == CPU_FAMILY_ZEN3 && (cpu->model < 0x10 || (cpu->model >= 0x20 && cpu->model < 0x60));
}

/* The NOPs per cycle that this CPU's SMT cores sustain; 0 if the model is not in the table. */
double get_known_nop_width(const struct cpu_identity *cpu);

/* Returns zeros for a leaf above the CPU's maximum, for which CPUID would return another leaf's data. */
struct cpuid read_cpuid_leaf(uint32_t leaf, uint32_t subleaf);
