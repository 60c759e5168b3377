#include "bench/session/machine_record.h"

#include "bench/platform/provenance.h"
#include "bench/session/cpu_list.h"
#include "lib/log/version.h"
#include "lib/text/string_utils.h"
#include "pmu/cpu/msr.h"

#define IA32_SPEC_CTRL              0x48
#define IA32_BIOS_SIGN_ID           0x8b
#define LEAF_7_EDX_SPEC_CTRL        (BIT(26) | BIT(27) | BIT(31))
#define LEAF_80000008_EBX_SPEC_CTRL (BIT(14) | BIT(15) | BIT(24))

struct machine_record_msrs {
    bool has_microcode, has_speculation_control;
    uint64_t microcode, speculation;
};

static void read_machine_msrs(void *argument)
{
    struct machine_record_msrs *msrs = argument;
    /* On Intel, CPUID leaf 1 loads the microcode revision into IA32_BIOS_SIGN_ID. */
    (void)cpu_read_cpuid(1, 0);
    msrs->has_microcode = read_msr_safe(IA32_BIOS_SIGN_ID, &msrs->microcode);
    msrs->has_speculation_control = (read_cpuid_leaf(7, 0).edx & LEAF_7_EDX_SPEC_CTRL) ||
                                    (read_cpuid_leaf(0x80000008, 0).ebx & LEAF_80000008_EBX_SPEC_CTRL);
    if (msrs->has_speculation_control && !read_msr_safe(IA32_SPEC_CTRL, &msrs->speculation))
        msrs->speculation = UINT64_MAX;
}

static void add_speculation(struct record *record, const struct machine_record_msrs *msrs)
{
    static const char *const names[] = { "ibrs",        "stibp", "ssbd",   "ipred-dis-u", "ipred-dis-s", "rrsba-dis-u",
                                         "rrsba-dis-s", "psfd",  "ddpd-u", nullptr,       "bhi-dis-s" };
    char string[128] = "";
    for (size_t bit = 0; bit < ARRAY_LENGTH(names); bit++)
        if (names[bit] && (msrs->speculation & BIT(bit)))
            string_append_format(string, sizeof string, "%s%s", *string ? " " : "", names[bit]);
    record_add_string(record, "speculation",
                      !msrs->has_speculation_control    ? "no controls"
                      : msrs->speculation == UINT64_MAX ? "unknown"
                      : *string                         ? string
                                                        : "unrestricted");
}

static const char *get_smt_state(void)
{
    for (unsigned cpu = 0, sibling; cpu < platform_get_cpu_count(); cpu++)
        if (core_find_sibling(cpu, &sibling))
            return "on";
    return platform_get_sibling_state(platform_get_boot_cpu()) == SIBLING_NONE ? "off" : "unknown";
}

static void add_provenance(struct record *record)
{
    static const char *const keys[] = { [SMBIOS_BIOS] = "bios", [SMBIOS_SYSTEM] = "system", [SMBIOS_BOARD] = "board" };
    struct machine_provenance provenance = platform_read_provenance();
    for (size_t type = 0; type < SMBIOS_TYPE_COUNT; type++)
        if (*provenance.identity.names[type])
            record_add_string(record, keys[type], provenance.identity.names[type]);
    record_add_string(record, "date", *provenance.date ? provenance.date : nullptr);
}

bool log_machine_record(struct session *session, const struct core *core, struct error *error)
{
    struct machine_record_msrs msrs = {};
    if (!platform_run_on_cpu(core->index, read_machine_msrs, &msrs, error))
        return false;
    char driver[16];
    pmu_format_name(&core->pmu, driver, sizeof driver);
    struct record record;
    init_record(&record, "machine");
    record_add_string(&record, "cpu", core->cpu.name);
    record_add_string(&record, "core_type", cpu_get_core_type_name(&core->cpu));
    record_add_string(&record, "pmu", core_get_pmu_label(core));
    record_add_count(&record, "general_counters", count_set_bits(core->pmu.state.usable & GENERAL_COUNTERS));
    record_add_count(&record, "fixed_counters", count_set_bits(core->pmu.state.usable & FIXED_COUNTERS));
    record_add_string(&record, "driver", core->pmu.state.usable ? driver : nullptr);
    record_add_count(&record, "cpus", platform_get_cpu_count());
    if (session->tsc_hz) {
        record_add_real(&record, "tsc_mhz", (double)session->tsc_hz / 1e6);
        record_add_string(&record, "tsc_source", session->tsc_source);
    }
    if (msrs.has_microcode)
        record_add_hex(&record, "microcode",
                       cpu_is_amd_or_hygon(&core->cpu) ? (uint32_t)msrs.microcode : msrs.microcode >> 32);
    record_add_string(&record, "smt", get_smt_state());
    add_speculation(&record, &msrs);
    record_add_string(&record, "hypervisor", core->cpu.under_hypervisor ? core->cpu.hypervisor_id : nullptr);
    platform_add_machine_fields(&record);
    add_provenance(&record);
    record_add_string(&record, "version", PMUBOOT_VERSION);
    log_write(&session->log, &record);
    return true;
}
