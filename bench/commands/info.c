#include "bench/cli/command.h"
#include "bench/platform/numa.h"
#include "bench/session/cpu_list.h"
#include "pmu/cpu/register_fields.h"
#include "pmu/events/table.h"
#include "pmu/events/validate.h"

OPTION(info_verbose_option, .name = "verbose", .commands = "info", .kind = OPTION_FLAG,
       .help = "Also decode the PMU's CPUID leaves and capability MSRs");

static void begin_topic(struct record *record, const char *topic)
{
    init_record(record, "info");
    record_add_string(record, "topic", topic);
}

static void log_identity(struct log *log, const struct core *core)
{
    static const char *const cache_keys[CACHE_LEVELS] = { "l1d_kib", "l2_kib", "l3_kib" };
    struct record record;
    begin_topic(&record, "cpu");
    record_add_string(&record, "core_type", cpu_get_core_type_name(&core->cpu));
    record_add_string(&record, "vendor", core->cpu.vendor_id);
    record_add_hex(&record, "family", core->cpu.family);
    record_add_hex(&record, "model", core->cpu.model);
    record_add_count(&record, "stepping", core->cpu.stepping);
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        if (core->features.data_cache[level])
            record_add_count(&record, cache_keys[level], core->features.data_cache[level] / KIB);
    log_write(log, &record);
}

static void add_counter_set(struct record *record, const char *key, uint64_t counter_mask)
{
    char buffer[COUNTER_SET_STRING_SIZE];
    record_add_string(record, key, counter_mask ? format_counter_set(counter_mask, buffer) : nullptr);
}

static void log_pmu(struct log *log, const struct core *core)
{
    const struct pmu *pmu = &core->pmu;
    const struct event_table *table = event_table_find_for_cpu(&core->cpu);
    char driver[16];
    pmu_format_name(pmu, driver, sizeof driver);
    struct record record;
    begin_topic(&record, "pmu");
    record_add_string(&record, "core_type", cpu_get_core_type_name(&core->cpu));
    record_add_string(&record, "driver", driver);
    add_counter_set(&record, "counters", pmu->state.usable);
    add_counter_set(&record, "reserved", pmu->state.reserved);
    add_counter_set(&record, "starved", pmu->state.starved);
    add_counter_set(&record, "failed", pmu->caps.enumerated & ~pmu->state.reserved & ~pmu->state.usable);
    if (pmu->state.usable & GENERAL_COUNTERS)
        record_add_count(&record, "general_width", pmu->caps.general_width);
    if (pmu->state.usable & FIXED_COUNTERS)
        record_add_count(&record, "fixed_width", pmu->caps.fixed_width);
    record_add_boolean(&record, "global_control", pmu->state.usable && pmu->caps.has_global_ctrl);
    record_add_boolean(&record, "aperf", pmu->state.clocks.present);
    record_add_boolean(&record, "energy", pmu->state.sensors.energy_msrs[ENERGY_PACKAGE]);
    record_add_boolean(&record, "l3_pmu", pmu->state.has_l3);
    record_add_string(&record, "event_table", table ? table->name : "none");
    record_add_count(&record, "events", event_table_get_size(table));
    record_add_string(&record, "message", pmu_get_unavailable_reason(&core->cpu, pmu));
    log_write(log, &record);
}

static void log_topology(struct log *log, const struct cpu_list *list)
{
    uint64_t package_count = 0, domain_count = 0, core_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct cpu_topology topology = platform_get_cpu_topology(list->cores[i]->index);
        bool new_package = true, new_domain = true, new_core = true;
        for (size_t earlier = 0; earlier < i; earlier++) {
            struct cpu_topology other = platform_get_cpu_topology(list->cores[earlier]->index);
            new_package &= other.package != topology.package;
            new_core &= other.package != topology.package || other.core != topology.core;
            new_domain &= list->cores[earlier]->l3_domain != list->cores[i]->l3_domain;
        }
        package_count += new_package;
        domain_count += new_domain;
        core_count += new_core;
    }
    struct record record;
    begin_topic(&record, "topology");
    record_add_count(&record, "packages", package_count);
    record_add_count(&record, "l3_domains", domain_count);
    record_add_count(&record, "cores", core_count);
    record_add_count(&record, "threads", list->count);
    record_add_count(&record, "boot_cpu", platform_get_boot_cpu());
    log_write(log, &record);
}

static void log_cpu_topology(struct log *log, const struct core *core)
{
    struct cpu_topology topology = platform_get_cpu_topology(core->index);
    struct record record;
    init_record(&record, "core");
    record_add_count(&record, "cpu", core->index);
    record_add_count(&record, "package", topology.package);
    if (platform_get_cpu_node(core->index) != NODE_UNKNOWN)
        record_add_count(&record, "node", (uint64_t)platform_get_cpu_node(core->index));
    record_add_count(&record, "l3_domain", core->l3_domain);
    record_add_count(&record, "core", topology.core);
    record_add_count(&record, "thread", topology.thread);
    record_add_count(&record, "apic_id", topology.apic_id);
    record_add_string(&record, "core_type", cpu_get_core_type_name(&core->cpu));
    log_write(log, &record);
}

static bool is_first_of_core_type(const struct cpu_list *list, size_t index)
{
    const struct core *core = list->cores[index];
    for (size_t i = 0; i < index; i++)
        if (list->cores[i]->cpu.core_type == core->cpu.core_type &&
            list->cores[i]->cpu.native_model == core->cpu.native_model &&
            list->cores[i]->pmu.state.usable == core->pmu.state.usable)
            return false;
    return true;
}

static void log_machine_info(struct log *log, const struct cpu_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (is_first_of_core_type(list, i)) {
            log_identity(log, list->cores[i]);
            log_pmu(log, list->cores[i]);
        }
    }
    struct record record;
    begin_topic(&record, "platform");
    platform_add_machine_fields(&record);
    log_write(log, &record);
    log_topology(log, list);
    for (size_t i = 0; list->count > 1 && i < list->count; i++)
        log_cpu_topology(log, list->cores[i]);
}

static void read_fields_on_cpu(void *list)
{
    struct cpu_identity cpu = read_cpu_identity();
    read_pmu_register_fields(&cpu, list);
}

static bool log_register_fields(struct log *log, const struct core *core, struct error *error)
{
    struct register_field_list list;
    if (!platform_run_on_cpu(core->index, read_fields_on_cpu, &list, error))
        return false;
    for (const struct register_field_value *field = list.fields; field < list.fields + list.count; field++) {
        struct record record;
        init_record(&record, "register");
        record_add_count(&record, "cpu", core->index);
        record_add_string(&record, "register", field->register_name);
        record_add_formatted(&record, "bits", field->high_bit == field->low_bit ? "[%d]" : "[%d:%d]", field->high_bit,
                             field->low_bit);
        record_add_string(&record, "field", field->name);
        if (field->high_bit - field->low_bit == 31) /* A bit mask. */
            record_add_hex(&record, "value", field->value);
        else
            record_add_count(&record, "value", field->value);
        log_write(log, &record);
    }
    return true;
}

static bool execute_info(struct session *session, const struct invocation *invocation, struct error *error)
{
    struct cpu_list list;
    bool success = cpu_list_open(&list, session, "all", error);
    if (success)
        log_machine_info(&session->log, &list);
    for (size_t i = 0; success && option_is_given(invocation, &info_verbose_option) && i < list.count; i++)
        success = !is_first_of_core_type(&list, i) || log_register_fields(&session->log, list.cores[i], error);
    cpu_list_free(&list);
    return success;
}

COMMAND(info_command, .name = "info", .summary = "Describe the CPU, its counters, its cores and the firmware",
        .example = "info\ninfo --verbose", .run = execute_info);
