/* The hardware prefetchers of each generation. Sources: Intel SDM volume 4; Intel's "Hardware Prefetch Controls for
 * Intel E-Cores", sections 4.1 to 4.3; AMD's PrefetchControl. */
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/msr.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/power/power_controls.h"

#define LEAF_80000021_EAX_PREFETCH_CTL BIT(13)

#define MSR_PREFETCH_CONTROL  0x1a4
#define MSR_ATOM_PREFETCH_LLC 0x1320
#define MSR_ATOM_PREFETCH_L2  0x1321
#define AMD_PREFETCH_CONTROL  0xc0000108

/* Each value is named after the first microarchitecture with that set of controls. */
enum prefetch_generation {
    CORE2 = 1 << 0,
    NEHALEM = 1 << 1,
    GOLDEN_COVE = 1 << 2,
    REDWOOD_COVE = 1 << 3,
    SILVERMONT = 1 << 4,
    GRACEMONT = 1 << 5,
    CRESTMONT = 1 << 6,
    DARKMONT = 1 << 7,
    KNIGHTS = 1 << 8,
    ZEN = 1 << 9,

    FROM_GOLDEN_COVE = GOLDEN_COVE | REDWOOD_COVE,
    FROM_NEHALEM = NEHALEM | FROM_GOLDEN_COVE,
    FROM_CRESTMONT = CRESTMONT | DARKMONT,
    FROM_GRACEMONT = GRACEMONT | FROM_CRESTMONT,
    FROM_SILVERMONT = SILVERMONT | FROM_GRACEMONT,
};

/* The rows of one MSR are adjacent within a generation, and the MSRs are written in this order. */
static const struct prefetcher {
    const char *name;
    uint32_t address;
    unsigned disable_bit;
    unsigned generations;
    unsigned probed_generations; /* Sources disagree or name only some models, so the bit is probed. */
} prefetchers[] = {
    { "l2", IA32_MISC_ENABLE, 9, CORE2, 0 },
    { "l2-adjacent", IA32_MISC_ENABLE, 19, CORE2, 0 },
    { "l1", IA32_MISC_ENABLE, 37, CORE2, 0 },
    { "l1-ip", IA32_MISC_ENABLE, 39, CORE2, 0 },
    { "l1", MSR_PREFETCH_CONTROL, 0, KNIGHTS, 0 },
    { "l2", MSR_PREFETCH_CONTROL, 1, KNIGHTS, 0 },
    { "l2", MSR_PREFETCH_CONTROL, 0, FROM_NEHALEM | FROM_SILVERMONT, 0 },
    { "l2-adjacent", MSR_PREFETCH_CONTROL, 1, FROM_NEHALEM | FROM_CRESTMONT, 0 },
    { "l1", MSR_PREFETCH_CONTROL, 2, FROM_NEHALEM | FROM_SILVERMONT, 0 },
    { "l1-ip", MSR_PREFETCH_CONTROL, 3, FROM_NEHALEM | FROM_GRACEMONT, 0 },
    { "l1-next-page", MSR_PREFETCH_CONTROL, 4, FROM_CRESTMONT, GRACEMONT | REDWOOD_COVE },
    { "l2-amp", MSR_PREFETCH_CONTROL, 5, FROM_GOLDEN_COVE | FROM_GRACEMONT, 0 },
    { "llc-page", MSR_PREFETCH_CONTROL, 6, FROM_CRESTMONT, REDWOOD_COVE },
    { "l1-aop", MSR_PREFETCH_CONTROL, 7, FROM_CRESTMONT, REDWOOD_COVE },
    { "l2-code", MSR_PREFETCH_CONTROL, 8, FROM_CRESTMONT, REDWOOD_COVE },
    { "l2-dynamic", MSR_PREFETCH_CONTROL, 12, DARKMONT, 0 }, /* Overrides the other L2 prefetcher settings. */
    { "llc-stream", MSR_ATOM_PREFETCH_LLC, 43, FROM_CRESTMONT, GRACEMONT },
    { "l2-next-line", MSR_ATOM_PREFETCH_L2, 40, FROM_GRACEMONT, 0 },
    { "l1-stream", AMD_PREFETCH_CONTROL, 0, ZEN, 0 },
    { "l1-stride", AMD_PREFETCH_CONTROL, 1, ZEN, 0 },
    { "l1-region", AMD_PREFETCH_CONTROL, 2, ZEN, 0 },
    { "l2-stream", AMD_PREFETCH_CONTROL, 3, ZEN, 0 },
    { "up-down", AMD_PREFETCH_CONTROL, 5, ZEN, 0 },
};

/* 0 if the CPU has no prefetch control. */
static unsigned get_generation(const struct cpu_identity *cpu)
{
    static const struct {
        const char *models;
        enum prefetch_generation generation;
    } model_generations[] = {
        { MODELS_CORE2, CORE2 }, { MODELS_SILVERMONT "\x5c\x5f\x7a\x86\x96\x9c", SILVERMONT },
        { "\xbe", GRACEMONT },   { "\xaf\xb6", CRESTMONT },
        { "\xdd", DARKMONT },    { MODELS_KNIGHTS, KNIGHTS },
    };
    /* By the native model of CPUID leaf 0x1a: Tremont, Gracemont, Crestmont, Skymont, and Darkmont or later. */
    static const enum prefetch_generation atom_generations[] = { SILVERMONT, GRACEMONT, CRESTMONT, CRESTMONT,
                                                                 DARKMONT };
    enum { FIRST_MODEL_AFTER_ROCKET_LAKE = 0xa8 };
    if (cpu_is_amd_or_hygon(cpu))
        return read_cpuid_leaf(0x80000021, 0).eax & LEAF_80000021_EAX_PREFETCH_CTL ? ZEN : 0;
    for (size_t i = 0; i < ARRAY_LENGTH(model_generations); i++)
        if (cpu_is_intel_model(cpu, model_generations[i].models))
            return model_generations[i].generation;
    if (cpu->core_type == CORE_TYPE_ATOM)
        return atom_generations[MIN(cpu->native_model, ARRAY_LENGTH(atom_generations) - 1)];
    if (cpu_is_intel_model(cpu, "\x8f\xcf\x97\x9a\xb7\xba\xbf\xd7"))
        return GOLDEN_COVE;
    bool is_recent = cpu->family > 0xf || (cpu->family == 6 && cpu->model >= FIRST_MODEL_AFTER_ROCKET_LAKE);
    return cpu->vendor == VENDOR_INTEL && is_recent ? REDWOOD_COVE : NEHALEM;
}

/* Toggles the bit, and restores it. */
static bool is_disable_bit_writable(const struct prefetcher *prefetcher)
{
    struct msr_journal journal = {};
    uint64_t old_value, new_value;
    bool toggled = read_msr_safe(prefetcher->address, &old_value) &&
                   msr_save_and_write(&journal, prefetcher->address, old_value ^ BIT(prefetcher->disable_bit)) &&
                   read_msr_safe(prefetcher->address, &new_value) && new_value != old_value;
    msr_restore_values(&journal);
    return toggled;
}

/* Here and below, a set of prefetchers has one bit for each index of prefetchers[]. */
static uint64_t find_prefetchers(unsigned generation)
{
    uint64_t present_mask = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(prefetchers); i++)
        if ((prefetchers[i].generations & generation) ||
            ((prefetchers[i].probed_generations & generation) && is_disable_bit_writable(&prefetchers[i])))
            present_mask |= BIT(i);
    return present_mask;
}

static uint64_t select_by_name(uint64_t present_mask, const char *name)
{
    FOR_EACH_BIT (i, present_mask)
        if (string_equals_nocase(prefetchers[i].name, name))
            return BIT(i);
    return 0;
}

static bool report_invalid_list(uint64_t present_mask, struct error *error)
{
    char names[200] = "";
    FOR_EACH_BIT (i, present_mask)
        string_append_format(names, sizeof names, " %s", prefetchers[i].name);
    return error_set(error, "expected on, off, NAME=on or NAME=off, where NAME is one of%s", names);
}

static void fill_settings(uint64_t selected, uint64_t disabled, struct msr_setting *setting)
{
    FOR_EACH_BIT (i, selected) {
        if (setting->mask && setting->address != prefetchers[i].address)
            setting++;
        setting->address = prefetchers[i].address;
        setting->mask |= BIT(prefetchers[i].disable_bit);
        setting->bits |= disabled & BIT(i) ? BIT(prefetchers[i].disable_bit) : 0;
    }
}

bool get_prefetch_settings(const struct cpu_identity *cpu, const char *list,
                           struct msr_setting settings[CONTROL_MSRS_MAX], struct error *error)
{
    uint64_t present_mask = find_prefetchers(get_generation(cpu)), selected = 0, disabled = 0;
    if (!present_mask)
        return error_set(error, "this CPU has no prefetch control, or a hypervisor hides it");
    do {
        char item[32] = "";
        size_t length = strcspn(list, ",");
        memcpy(item, list, MIN(length, sizeof item - 1));
        list += length;
        char *equals = strchr(item, '=');
        if (equals)
            *equals = '\0';
        int is_off = string_find_token("on off", equals ? equals + 1 : item);
        uint64_t item_mask = equals ? select_by_name(present_mask, item) : present_mask;
        if (is_off < 0 || !item_mask)
            return report_invalid_list(present_mask, error);
        selected |= item_mask;
        disabled = is_off ? disabled | item_mask : disabled & ~item_mask;
    } while (*list++);
    /* Unless `list` names l2-dynamic, it is disabled too, so that it cannot re-enable other prefetchers. */
    uint64_t implied = disabled ? select_by_name(present_mask, "l2-dynamic") & ~selected : 0;
    memset(settings, 0, CONTROL_MSRS_MAX * sizeof *settings);
    fill_settings(selected | implied, disabled | implied, settings);
    return true;
}
