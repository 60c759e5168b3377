#include "bench/loader/libpfc.h"

#include <string.h>

#include "bench/engine/fault.h"
#include "bench/loader/pfc_slots.h"
#include "bench/results/event_records.h"
#include "pmu/cpu/exception.h"
#include "pmu/drivers/pmu_ops.h"

/* Each pfcWrCfgs call restarts the timeout, so the number of calls is limited too. */
enum { CONFIG_COUNT_MAX = 10000 };

struct libpfc_context {
    struct session *session;
    struct core *core;
    struct loaded_program *program;
    const struct kernel *kernel;
    struct call_request call;
    struct pfc_slots slots;
    bool config_failed; /* Counter reads then raise #UD, so that the program cannot print a false 0. */
    bool tsc_fallback_logged;
    unsigned config_count;
    uint64_t start_tsc;

    /* The status of the last interval between two requests. */
    struct call_result call_result;
    enum counter_status counter_status;
    bool rejected;
};

static void patch_counter_site(const struct libpfc_context *context, const struct active_pass *active_pass,
                               unsigned slot, uint8_t *destination)
{
    static const uint8_t read_sequences[][COUNTER_SITE_SIZE] = {
        [SLOT_OFF] = { 0xb8, 0, 0, 0, 0, 0x31, 0xd2 },     /* mov eax, 0; xor edx, edx */
        [SLOT_COUNTER] = { 0xb9, 0, 0, 0, 0, 0x0f, 0x33 }, /* mov ecx, INDEX; rdpmc */
        [SLOT_TSC] = { 0xb9, 0, 0, 0, 0, 0x0f, 0x31 },     /* mov ecx, 0; rdtsc */
    };
    static const uint8_t ud2[] = { 0x0f, 0x0b };
    enum pfc_slot_source source = context->slots.slots[slot].source;
    memcpy(destination, read_sequences[source], COUNTER_SITE_SIZE);
    if (context->config_failed)
        memcpy(destination, ud2, sizeof ud2);
    else if (source == SLOT_COUNTER)
        memcpy(destination + 1, &active_pass->counters[context->slots.slots[slot].counter].rdpmc_index,
               sizeof(uint32_t));
}

static void patch_counter_sites(const struct libpfc_context *context, const struct active_pass *active_pass)
{
    const struct program_layout *layout = &context->program->layout;
    uint8_t *bytes = context->program->memory.bytes;
    for (size_t i = 0; i < layout->sites_size / sizeof(struct counter_site); i++) {
        struct counter_site site;
        size_t entry = layout->sites_offset + i * sizeof site;
        memcpy(&site, bytes + entry, sizeof site);
        size_t site_offset = entry + (size_t)site.relative_offset;
        if (site.slot < PFC_SLOTS && site_offset < layout->code_size - COUNTER_SITE_SIZE)
            patch_counter_site(context, active_pass, site.slot, bytes + site_offset);
    }
}

/* On the acquired core: completes the last request, and runs the program until its next request. */
static void run_until_request(void *argument)
{
    struct libpfc_context *context = argument;
    struct mailbox *mailbox = context->program->mailbox;
    const struct pmu_ops *driver = context->core->pmu.core_ops;
    struct active_pass active_pass = { .pmu = &context->core->pmu, .pass = &context->slots.pass };
    bool counting = !context->config_failed && active_pass.pass->counter_count;
    if (counting)
        driver->start(&active_pass);
    context->rejected = false;
    for (size_t i = 0; counting && i < active_pass.pass->counter_count; i++)
        context->rejected |= active_pass.counters[i].rejected;
    context->config_failed |= context->rejected;
    patch_counter_sites(context, &active_pass);

    if (mailbox->request == REQUEST_READ_MSR)
        mailbox->request_succeeded =
            mailbox->number <= UINT32_MAX && read_msr_safe((uint32_t)mailbox->number, &mailbox->number);
    if (mailbox->request == REQUEST_CONFIGURE)
        mailbox->request_succeeded = !context->config_failed;
    mailbox->counter_setup_failed = context->config_failed;
    mailbox->request = REQUEST_NONE;
    context->call_result = platform_call_code(&context->call);

    context->counter_status = counting && !context->config_failed ? driver->check(&active_pass) : COUNTERS_OK;
    if (counting)
        driver->stop(&active_pass);
}

static enum ring_filter get_program_ring(const struct libpfc_context *context)
{
    return context->call.ring ? RINGS_USER : RINGS_KERNEL;
}

static void configure_counters(struct libpfc_context *context)
{
    struct error error;
    context->config_failed = !pfc_assign_counters(&context->slots, context->core, get_program_ring(context),
                                                  context->program->mailbox->configs, &error);
    if (context->config_failed)
        log_error(&context->session->log, context->kernel->name, "pfcWrCfgs: %s", error.message);
    for (unsigned slot = 0; slot < PFC_SLOTS && !context->tsc_fallback_logged; slot++)
        if ((context->tsc_fallback_logged = context->slots.slots[slot].source == SLOT_TSC))
            log_note(&context->session->log,
                     "%s: no counter of this core counts reference cycles, so slot %u reads the TSC",
                     context->kernel->name, slot);
}

static bool pin_to_cpu(struct libpfc_context *context, uint64_t index)
{
    struct error error;
    error_format_message(&error, "there are %u cores, from 0", platform_get_cpu_count());
    struct core *core =
        index < platform_get_cpu_count() ? session_get_core(context->session, (unsigned)index, &error) : nullptr;
    if (!core) {
        log_note(&context->session->log, "%s: pfcPinThread(%d) failed: %s", context->kernel->name, (int)index,
                 error.message);
        return false;
    }
    context->core = core;
    if (context->config_count)
        configure_counters(context);
    return true;
}

static bool handle_request(struct libpfc_context *context, struct mailbox *mailbox)
{
    struct log *log = &context->session->log;
    struct error error;
    switch (mailbox->request) {
    case REQUEST_OPEN:
        if (!context->core->pmu.state.usable)
            log_error(log, context->kernel->name, "pfcInit: this machine has no performance counters that work");
        return context->core->pmu.state.usable != 0;
    case REQUEST_PIN:
        return pin_to_cpu(context, mailbox->number);
    case REQUEST_CONFIGURE:
        configure_counters(context);
        context->config_count++;
        context->start_tsc = cpu_read_tsc();
        return true;
    case REQUEST_PARSE:
        mailbox->text[sizeof mailbox->text - 1] = '\0';
        if (pfc_parse_event(context->core, get_program_ring(context), mailbox->text, &mailbox->number, &error))
            return true;
        log_error(log, context->kernel->name, "pfcParseCfg(\"%s\") gave 0, so its slot counts nothing: %s",
                  mailbox->text, error.message);
        return false;
    case REQUEST_LIST_EVENTS:
        if (!list_events(context->session, "*", &error))
            log_error(log, context->kernel->name, "pfcDumpEvts: %s", error.message);
        return true;
    default:
        return false;
    }
}

static bool check_call_result(const struct libpfc_context *context, const struct measurement_config *config,
                              struct error *error)
{
    struct log *log = &context->session->log;
    if (context->rejected)
        log_error(log, context->kernel->name, "pfcWrCfgs: the PMU or the hypervisor rejected an event");
    if (context->call_result.status == CALL_FAULTED && context->config_failed &&
        context->call_result.vector == VECTOR_INVALID_OPCODE && !context->program->mailbox->aborted)
        return error_set(error, "the program was stopped: it read the counters after pfcWrCfgs had failed");
    if (context->call_result.status != CALL_RETURNED) {
        fault_describe(context->kernel, nullptr, config->timeout_ms, &context->call_result, error);
        return false;
    }
    if (context->counter_status != COUNTERS_OK)
        return error_set(error, "%s, so the program's last counts are wrong",
                         context->counter_status == COUNTERS_OVERFLOWED ? "a counter wrapped"
                                                                        : "the counter configuration was changed");
    if (context->call_result.disturbed)
        log_note(log, "%s: an interrupt disturbed the program, and is in its counts", context->kernel->name);
    return true;
}

static bool run_until_exit(struct libpfc_context *context, const struct measurement_config *config, struct error *error)
{
    struct mailbox *mailbox = context->program->mailbox;
    uint64_t timeout = config->timeout_ms * (context->session->tsc_hz / 1000);
    context->start_tsc = cpu_read_tsc();
    while (!platform_is_cancelled()) {
        uint64_t elapsed = cpu_read_tsc() - context->start_tsc;
        if (timeout && elapsed >= timeout)
            return error_set(error, "the program ran past --timeout, %u ms", config->timeout_ms);
        if (context->config_count > CONFIG_COUNT_MAX)
            return error_set(error, "the program was stopped: the limit is %d calls of pfcWrCfgs", CONFIG_COUNT_MAX);
        context->call.timeout_ticks = timeout ? timeout - elapsed : 0;
        if (!platform_run_on_cpu(context->core->index, run_until_request, context, error))
            return false;
        program_log_output(context->program, &context->session->log, context->kernel->name);
        if (!check_call_result(context, config, error))
            return false;
        if (mailbox->request == REQUEST_NONE)
            break;
        mailbox->request_succeeded = handle_request(context, mailbox);
    }
    return true;
}

void libpfc_run_program(struct run_context *run, struct loaded_program *program, const struct kernel *kernel,
                        unsigned ring)
{
    struct libpfc_context context = { .session = run->session,
                                      .core = run->core,
                                      .program = program,
                                      .kernel = kernel,
                                      .call = { .entry = program_get_entry_address(program, ENTRY_BODY),
                                                .ring = ring } };
    struct error error;
    run_log_start(run, kernel);
    if (!run_until_exit(&context, &run->config, &error))
        log_error(&run->session->log, kernel->name, "%s", error.message);
}
