#include "bench/cli/control_options.h"

#include <string.h>

#include "lib/text/number.h"

OPTION(cpu_option, .name = "cpu", .commands = "run selftest freq llc noise control msr", .kind = OPTION_STRING,
       .value_syntax = "CPUS",
       .help = "The cores to use: a number, a list such as 0,2-5, all, or on a hybrid p or e (default: the boot core)");

#define CONTROL_OPTION(id, ...) OPTION(id, .commands = "run selftest freq llc noise control", __VA_ARGS__)

CONTROL_OPTION(turbo_option, .name = "turbo", .kind = OPTION_CHOICE, .value_syntax = "off|on",
               .help = "Turbo or boost, on every core");
CONTROL_OPTION(pstate_option, .name = "pstate", .kind = OPTION_NUMBER, .value_syntax = "N", .max = 255,
               .help = "A fixed P-state, on every core: Intel's ratio, such as 24 for 2.4 GHz, or AMD's index from 0");
CONTROL_OPTION(prefetch_option, .name = "prefetch", .kind = OPTION_STRING, .value_syntax = "LIST",
               .help = "The hardware prefetchers of the cores used: on, off, or such as l2=off,l1=on");
CONTROL_OPTION(msr_option, .name = "msr", .kind = OPTION_STRING, .value_syntax = "ADDRESS=VALUE", .repeatable = true,
               .help = "Set any MSR of the cores used");

/* The 0x prefix is mandatory: "199" could be decimal or hexadecimal, and both registers may exist. */
bool parse_msr_setting(const char *address_string, const char *value_string, struct msr_setting *setting,
                       struct error *error)
{
    uint64_t address;
    if (!number_parse_u64(address_string, &address) || address > UINT32_MAX || strcspn(address_string, "xX") != 1)
        return error_set(error, "an MSR's address is hexadecimal after 0x, with up to 32 bits, not '%.80s'",
                         address_string);
    *setting = (struct msr_setting){ .address = (uint32_t)address, .mask = UINT64_MAX };
    return !value_string || number_parse_u64(value_string, &setting->bits) ||
           error_set(error, "an MSR's value is a number of up to 64 bits, not '%.80s'", value_string);
}

static bool parse_assignment(const char *string, struct msr_setting *setting, struct error *error)
{
    char address[NUMBER_STRING_SIZE] = "";
    size_t length = strcspn(string, "=");
    if (!string[length] || length >= sizeof address)
        return error_set(error, "--msr takes ADDRESS=VALUE, not '%.80s'", string);
    return parse_msr_setting(memcpy(address, string, length), string + length + 1, setting, error);
}

static bool build_msr_settings(const struct core *core, const void *context, struct msr_setting *settings,
                               struct error *error)
{
    const struct option_argument *argument = context;
    if (argument->option == &turbo_option)
        return get_turbo_setting(&core->cpu, argument->number, settings, error);
    if (argument->option == &pstate_option)
        return get_pstate_setting(&core->cpu, argument->number, settings, error);
    if (argument->option == &prefetch_option)
        return get_prefetch_settings(&core->cpu, argument->string, settings, error);
    return parse_assignment(argument->string, settings, error);
}

bool control_validate_options(const struct invocation *invocation, struct error *error)
{
    for (const struct option_argument *argument = invocation->arguments;
         argument < invocation->arguments + invocation->argument_count; argument++)
        if ((argument->option == &cpu_option && !cpu_list_validate(argument->string, &(unsigned){}, error)) ||
            (argument->option == &msr_option && !parse_assignment(argument->string, &(struct msr_setting){}, error)))
            return false;
    return true;
}

static bool apply_argument(struct session *session, const struct option_argument *argument, const struct cpu_list *list,
                           size_t override_mark, struct error *error)
{
    struct msr_change_list first = {}, other;
    struct error cause;
    for (size_t i = 0; i < list->count; i++)
        if (!msr_overrides_apply(session, list->cores[i], override_mark, build_msr_settings, argument,
                                 i ? &other : &first, &cause))
            return error_set(error, "--%s %.80s, on CPU %u: %.380s", argument->option->name, argument->string,
                             list->cores[i]->index, cause.message);
    for (const struct msr_change_report *report = first.reports; report < first.reports + first.count; report++) {
        struct record record;
        init_record(&record, "control");
        record_add_string(&record, "name", argument->option->name);
        record_add_string(&record, "value", argument->string);
        record_add_count(&record, "cpus", list->count);
        record_add_hex(&record, "msr", report->address);
        record_add_hex(&record, "was", report->old_value);
        record_add_hex(&record, "now", report->new_value);
        log_write(&session->log, &record);
    }
    return true;
}

bool control_apply_options(struct session *session, const struct invocation *invocation, const char *cpus,
                           struct cpu_list *list, struct error *error)
{
    /* In order of application: a P-state overrides the ratio that turbo requests. */
    static const struct command_option *const options[] = { &turbo_option, &pstate_option, &prefetch_option,
                                                            &msr_option };
    struct cpu_list all = {};
    size_t override_mark = msr_overrides_get_count(session);
    bool ok = cpu_list_open(list, session, cpus, error);
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++) {
        /* Cores share a clock that follows the highest request, so the frequency options apply to every CPU. */
        bool is_global = options[i] == &turbo_option || options[i] == &pstate_option;
        for (size_t j = 0; ok && j < invocation->argument_count; j++)
            if (invocation->arguments[j].option == options[i])
                ok = (!is_global || all.count || cpu_list_open(&all, session, "all", error)) &&
                     apply_argument(session, &invocation->arguments[j], is_global ? &all : list, override_mark, error);
    }
    if (!ok)
        msr_overrides_restore(session, override_mark);
    cpu_list_free(&all);
    return ok;
}

bool run_with_controls(struct session *session, const struct invocation *invocation, cpu_list_handler *body,
                       struct error *error)
{
    struct cpu_list list;
    size_t override_mark = msr_overrides_get_count(session);
    bool ok = control_apply_options(session, invocation, option_get_string(invocation, &cpu_option), &list, error) &&
              body(session, invocation, &list, error);
    msr_overrides_restore(session, override_mark);
    cpu_list_free(&list);
    return ok;
}
