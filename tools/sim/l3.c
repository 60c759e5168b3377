/* Zen's six L3 counters. A package is one CCX, whose counters count the cache traffic of all its cores. */
#include "tools/sim/machine.h"

#define CH_L3_PMC_CFG0 0xC0010230 /* configuration and counter alternate */
#define L3_VALUE_BITS  SPAN(47, 0)

enum { FIRST_RDPMC_INDEX = 10, MISS_CYCLES = 320, MISS_NS = 80 };

#define ZEN1_2 (ZEN1 | ZEN2)
#define ZEN4_5 (ZEN4 | ZEN5)

static const struct sim_l3_event {
    uint32_t uarch_mask;
    uint8_t code, umask;
    bool whole_ccx; /* ignores the slice, core and thread fields */
    unsigned per_reference, per_miss;
} events[] = {
    { ANY_ZEN, 0x04, 0xFF, false, 1, 0 },
    { ANY_ZEN, 0x04, 0x01, false, 0, 1 },
    { ZEN1_2, 0x01, 0x80, false, 1, 0 },
    { ZEN1_2, 0x06, 0x01, false, 0, 1 },
    { ZEN1_2 | ZEN3, 0x90, 0x00, true, 0, MISS_CYCLES / 16 },
    { ZEN1_2, 0x9A, 0x3F, true, 0, 1 },
    { ZEN2, 0x9A, 0x1F, true, 0, 1 },
    { ZEN3, 0x9A, 0xFF, true, 0, 1 },
    { ZEN4_5, 0xAC, 0x3F, false, 0, MISS_NS / 10 },
    { ZEN4_5, 0xAD, 0x3F, false, 0, 1 },
};

static bool is_present(const struct sim_core *core)
{
    return (core->model.uarch & ANY_ZEN) && (sim_model_get_leaf(&core->model, 0x80000001, 0).ecx & FLAG(28)) &&
           !core->machine->options.l3_hidden;
}

/* Only events that select all slices, cores and threads are modelled. */
static const struct sim_l3_event *find_event(enum sim_uarch uarch, uint64_t select)
{
    uint64_t all_units = uarch & ZEN1_2 ? SPAN(63, 56) | SPAN(51, 48) : SPAN(57, 56) | SPAN(47, 46);
    for (const struct sim_l3_event *event = events; event < events + COUNT_OF(events); event++)
        if ((event->uarch_mask & uarch) && event->code == SLICE(select, 7, 0) && event->umask == SLICE(select, 15, 8))
            return event->whole_ccx || (select & all_units) == all_units ? event : nullptr;
    return nullptr;
}

static uint64_t get_event_total(const struct sim_core *core, uint64_t select)
{
    const struct sim_l3_event *event = find_event(core->model.uarch, select);
    uint64_t total = 0;
    for (unsigned i = 0; event && (select & SELECT_EN) && i < SIM_CORES_MAX; i++) {
        const struct sim_core *other = core->machine->cores[i];
        if (other && other->package == core->package)
            total += event->per_reference * other->llc_references + event->per_miss * other->llc_misses;
    }
    return total * core->machine->options.scale;
}

static struct sim_l3_counter *update_l3_counter(struct sim_core *core, unsigned index)
{
    struct sim_l3_counter *counter = &core->package->l3[index];
    uint64_t total = get_event_total(core, counter->select);
    counter->value = (counter->value + total - counter->total_when_read) & L3_VALUE_BITS;
    counter->total_when_read = total;
    return counter;
}

enum sim_msr_status sim_l3_access_msr(struct sim_core *core, struct sim_msr_access *access)
{
    uint32_t index = access->address - CH_L3_PMC_CFG0;
    if (index >= 16)
        return MSR_UNKNOWN;
    if (index >= 2 * SIM_L3_COUNTERS || !is_present(core))
        return MSR_FAULT;
    struct sim_l3_counter *counter = update_l3_counter(core, index / 2);
    if (!access->write)
        return sim_msr_access_read_only(access, index % 2 ? counter->value : counter->select);
    if (index % 2) {
        counter->value = access->value & L3_VALUE_BITS;
        return MSR_DONE;
    }
    if (find_event(core->model.uarch, access->value))
        sim_machine_require_detail(core->machine, DETAIL_MEMORY);
    else if ((access->value & (SELECT_EN | SPAN(15, 0))) && !core->machine->options.any_event)
        return MSR_FAULT;
    counter->select = access->value;
    counter->total_when_read = get_event_total(core, counter->select);
    return MSR_DONE;
}

bool sim_l3_read_pmc(struct sim_core *core, uint32_t index, uint64_t *value)
{
    if (index - FIRST_RDPMC_INDEX >= SIM_L3_COUNTERS || !is_present(core))
        return false;
    pthread_mutex_lock(&core->machine->lock);
    *value = update_l3_counter(core, index - FIRST_RDPMC_INDEX)->value;
    pthread_mutex_unlock(&core->machine->lock);
    return true;
}
