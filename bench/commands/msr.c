#include "pmu/cpu/msr.h"
#include "bench/cli/control_options.h"

static bool parse_operands(const struct core *, const void *context, struct msr_setting *setting, struct error *error)
{
    const struct invocation *invocation = context;
    const char *value = invocation->operand_count > 1 ? invocation->operands[1] : nullptr;
    return parse_msr_setting(invocation->operands[0], value, setting, error);
}

static bool validate_msr(const struct invocation *invocation, struct error *error)
{
    return parse_operands(nullptr, invocation, &(struct msr_setting){}, error) &&
           control_validate_options(invocation, error);
}

struct msr_query {
    struct msr_change_report report;
    bool succeeded;
};

static void read_msr_on_cpu(void *argument)
{
    struct msr_query *query = argument;
    query->succeeded = read_msr_safe(query->report.address, &query->report.new_value);
}

static bool access_msr(struct session *session, const struct invocation *invocation, const struct core *core,
                       struct error *error)
{
    struct msr_setting setting;
    if (!parse_operands(core, invocation, &setting, error))
        return false;
    struct msr_query query = { .report.address = setting.address };
    struct msr_change_list changes;
    bool writes = invocation->operand_count > 1;
    if (writes ? !msr_overrides_apply(session, core, 0, parse_operands, invocation, &changes, error)
               : !platform_run_on_cpu(core->index, read_msr_on_cpu, &query, error))
        return false;
    if (writes)
        query.report = changes.reports[0];
    else if (!query.succeeded)
        return error_set(error, "MSR 0x%x cannot be read on CPU %u: %s", setting.address, core->index,
                         core->capabilities.has_ring0 ? "the CPU or the hypervisor has no such register"
                                                      : "that needs ring 0");
    struct record record;
    init_record(&record, "msr");
    record_add_count(&record, "cpu", core->index);
    record_add_hex(&record, "address", setting.address);
    record_add_hex(&record, "value", query.report.new_value);
    if (writes)
        record_add_hex(&record, "was", query.report.old_value);
    log_write(&session->log, &record);
    return true;
}

static bool execute_msr(struct session *session, const struct invocation *invocation, struct error *error)
{
    struct cpu_list list;
    bool ok = cpu_list_open(&list, session, option_get_string(invocation, &cpu_option), error);
    for (size_t i = 0; ok && i < list.count; i++)
        ok = access_msr(session, invocation, list.cores[i], error);
    cpu_list_free(&list);
    return ok;
}

COMMAND(msr_command, .name = "msr", .operands = "ADDRESS [VALUE]", .operand_count_min = 1, .operand_count_max = 2,
        .summary = "Read an MSR, or set it for the rest of the plan", .example = "msr 0x1b\nmsr 0x1a4 0xf --cpu all",
        .validate = validate_msr, .run = execute_msr);
