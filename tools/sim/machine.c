#include "tools/sim/machine.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool load_dump(struct sim_machine *machine, char *message)
{
    const struct sim_options *options = &machine->options;
    if (!options->cpuid_path)
        return sim_dump_load_pmu_model(&machine->dump, options->pmu_model ? options->pmu_model : "intel-v4", message);
    FILE *file = fopen(options->cpuid_path, "r");
    if (!file)
        return sim_set_error(message, "%s: %s", options->cpuid_path, strerror(errno));
    bool succeeded = sim_dump_read(&machine->dump, file, options->cpuid_path, message);
    fclose(file);
    return succeeded;
}

static bool select_first_cpu(struct sim_machine *machine, char *message)
{
    uint64_t requested = machine->options.cpuid_cpu;
    for (size_t i = 0; i < machine->dump.cpu_count; i++) {
        machine->first_dump_cpu = i;
        if (requested == UINT64_MAX || machine->dump.cpus[i].number == requested)
            return true;
    }
    return sim_set_error(message, "cpuid-cpu=%" PRIu64 ": the dump has no such CPU", requested);
}

/* Rejects a defect or a firmware counter that the CPU lacks, which would let a test pass for the wrong reason. */
static bool validate_counter_options(const struct sim_machine *machine, char *message)
{
    const struct sim_options *options = &machine->options;
    struct sim_cpu_model model;
    sim_model_init(&model, &machine->dump.cpus[machine->first_dump_cpu], options);
    if (options->firmware_counters & ~model.counter_mask)
        return sim_set_error(message, "firmware=%#" PRIx64 ": this CPU's counters are %#" PRIx64,
                             options->firmware_counters, model.counter_mask);
    if ((options->defects || options->defect_counter != 1) && !(model.counter_mask & FLAG(options->defect_counter)))
        return sim_set_error(message, "defect: this CPU has no general counter %" PRIu64, options->defect_counter);
    return true;
}

bool sim_machine_open(struct sim_machine *machine, int count, char *const *arguments, char *message)
{
    pthread_mutex_init(&machine->lock, nullptr);
    if (!sim_options_parse(&machine->options, count, arguments, message))
        return false;
    if (machine->options.avx512_count_only)
        sim_machine_require_detail(machine, DETAIL_BLOCKS); /* for the addresses of EVEX instructions */
    return load_dump(machine, message) && select_first_cpu(machine, message) &&
           validate_counter_options(machine, message);
}

/* Counters owned by firmware count cycles, or a fixed counter's own event, in every ring. */
static void start_firmware_counters(struct sim_counters *counters, uint64_t owned)
{
    struct sim_msr_access fixed_control = { 0x38D, true, 0 };
    counters->global_ctrl |= owned;
    FOR_EACH_FLAG (index, owned) {
        bool is_amd = counters->model->uarch & ANY_AMD;
        unsigned code = !is_amd ? 0x3C : counters->model->uarch == BULLDOZER ? 0xC0 : 0x76;
        if (index < SIM_FIRST_FIXED)
            sim_counters_select_event(counters, index, code | SELECT_USR | SELECT_OS | SELECT_EN, code, 0);
        else
            fixed_control.value |= 3ULL << 4 * (index - SIM_FIRST_FIXED);
    }
    sim_intel_access_msr(counters, &fixed_control);
    sim_counters_update(counters);
}

struct sim_core *sim_machine_add_core(struct sim_machine *machine, unsigned number, unsigned package)
{
    struct sim_core *core = sim_allocate_zeroed(sizeof *core);
    core->machine = machine;
    core->number = number;
    sim_model_init(&core->model, &machine->dump.cpus[(machine->first_dump_cpu + number) % machine->dump.cpu_count],
                   &machine->options);
    sim_counters_reset(&core->counters, &core->model, &machine->options, number);
    start_firmware_counters(&core->counters, machine->options.firmware_counters & core->model.counter_mask);

    pthread_mutex_lock(&machine->lock);
    struct sim_package **slot = &machine->packages[package % SIM_CORES_MAX];
    bool is_new_package = !*slot;
    core->package = *slot = is_new_package ? sim_allocate_zeroed(sizeof **slot) : *slot;
    sim_controls_reset(core, is_new_package);
    core->speed = sim_controls_get_speed(core);
    core->clock_ticks = machine->read_ticks();
    machine->cores[number] = core;
    pthread_mutex_unlock(&machine->lock);
    return core;
}

void sim_machine_require_detail(struct sim_machine *machine, enum sim_detail detail)
{
    enum sim_detail current = machine->detail;
    while (current < detail && !atomic_compare_exchange_weak(&machine->detail, &current, detail))
        ;
}

void sim_machine_busy_wait(const struct sim_machine *machine, uint64_t ticks)
{
    for (uint64_t start = machine->read_ticks(); machine->read_ticks() - start < ticks;)
        ;
}
