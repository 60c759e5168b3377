#include "tools/sim/stats.h"

#include <inttypes.h>

/* Writing one of these is a command or sets a clock: TSC, PRED_CMD, BIOS_SIGN_ID, FLUSH_CMD and five APIC MSRs. */
static bool is_stateless_msr(uint32_t address)
{
    static const uint32_t addresses[] = { 0x10, 0x49, 0x8B, 0x10B, 0x6E0, 0x80B, 0x830, 0x838, 0x83F };
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        if (addresses[i] == address)
            return true;
    return false;
}

static struct sim_stats_msr *get_msr_entry(struct sim_stats *stats, uint32_t address)
{
    for (size_t i = 0; i < stats->msr_count; i++)
        if (stats->msrs[i].address == address)
            return &stats->msrs[i];
    stats->msrs = sim_realloc(stats->msrs, (stats->msr_count + 1) * sizeof *stats->msrs);
    stats->msrs[stats->msr_count] = (struct sim_stats_msr){ .address = address };
    return &stats->msrs[stats->msr_count++];
}

void sim_stats_record_msr(struct sim_stats *stats, uint32_t address, uint64_t value)
{
    struct sim_stats_msr *entry = get_msr_entry(stats, address);
    entry->last = value;
    if (!entry->written)
        entry->first = value;
}

/* IA32_PMCx aliases IA32_A_PMCx and IA32_PMC_GPx_CTR, through which the first value may already be recorded. */
static bool is_known_by_alias(const struct sim_stats *stats, uint32_t address)
{
    uint32_t counter = address - 0xC1;
    for (size_t i = 0; counter < 8 && i < stats->msr_count; i++)
        if (stats->msrs[i].written &&
            (stats->msrs[i].address == 0x4C1 + counter || stats->msrs[i].address == 0x1900 + 4 * counter))
            return true;
    return false;
}

enum sim_msr_status sim_stats_access_msr(struct sim_stats *stats, struct sim_core *core, struct sim_msr_access *access,
                                         bool is_acquired)
{
    if (!access->write || is_stateless_msr(access->address) || is_known_by_alias(stats, access->address))
        return sim_core_access_msr(core, access);
    struct sim_msr_access before = { .address = access->address };
    sim_core_access_msr(core, &before);
    enum sim_msr_status status = sim_core_access_msr(core, access);
    if (status == MSR_FAULT)
        return status;
    struct sim_stats_msr *entry = get_msr_entry(stats, access->address);
    bool modelled = status == MSR_DONE;
    if (modelled)
        sim_stats_record_msr(stats, access->address, before.value);
    entry->written |= is_acquired || (modelled && core->machine->detail != DETAIL_NONE);
    sim_stats_record_msr(stats, access->address, access->value);
    return status;
}

void sim_stats_add_counts(struct sim_stats *stats, bool is_acquired, uint64_t instructions, uint64_t in_image,
                          uint64_t watched)
{
    if (stats->interval_count) {
        struct sim_stats_interval *interval = &stats->intervals[stats->interval_count - 1];
        interval->instructions += instructions;
        interval->in_image += in_image;
        interval->watched += watched;
        if (interval->is_acquired == is_acquired)
            return;
    }
    stats->intervals = sim_realloc(stats->intervals, (stats->interval_count + 1) * sizeof *stats->intervals);
    stats->intervals[stats->interval_count++] = (struct sim_stats_interval){ .is_acquired = is_acquired };
}

void sim_stats_write(struct sim_stats *stats, struct sim_core *core, FILE *file)
{
    unsigned written = 0;
    for (size_t i = 0; i < stats->msr_count; i++) {
        const struct sim_stats_msr *entry = &stats->msrs[i];
        struct sim_msr_access final = { .address = entry->address, .value = entry->last };
        if (!entry->written)
            continue;
        written++;
        sim_core_access_msr(core, &final);
        if (final.value != entry->first)
            fprintf(file,
                    "{\"type\":\"msr\",\"cpu\":%u,\"address\":\"0x%" PRIx32 "\",\"first\":\"0x%" PRIx64
                    "\",\"final\":\"0x%" PRIx64 "\"}\n",
                    core->number, entry->address, entry->first, final.value);
    }
    for (size_t i = 0; i < stats->interval_count; i++) {
        const struct sim_stats_interval *interval = &stats->intervals[i];
        fprintf(file,
                "{\"type\":\"stretch\",\"cpu\":%u,\"taken\":%s,\"instructions\":%" PRIu64 ",\"in_image\":%" PRIu64
                ",\"watched\":%" PRIu64 "}\n",
                core->number, interval->is_acquired ? "true" : "false", interval->instructions, interval->in_image,
                interval->watched);
    }
    fprintf(file, "{\"type\":\"core\",\"cpu\":%u,\"msrs_written\":%u,\"smis\":%" PRIu64 ",\"nmis\":%" PRIu64 "}\n",
            core->number, written, core->smi_count, stats->nmi_count);
    free(stats->msrs);
    free(stats->intervals);
    *stats = (struct sim_stats){};
}
