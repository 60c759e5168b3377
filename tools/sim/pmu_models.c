/* One built-in CPU for each PMU version. Each enumerates every instruction set, so QEMU alone limits those. */
#include "tools/sim/cpuid_dump.h"
#include "tools/sim/support.h"

#include <string.h>

#define INTEL "GenuineIntel"
#define AMD   "AuthenticAMD"
#define ALL   UINT32_MAX

/* Leaf 0x80000001 ECX: topology, and the extended core, fabric and L3 counters. */
#define ZEN_EXTENSIONS (uint32_t)(FLAG(22) | FLAG(23) | FLAG(24) | FLAG(28))

static const struct sim_pmu_model {
    const char *name, *vendor, *brand;
    uint32_t signature, max_leaf, max_extended_leaf;
    struct sim_dump_row rows[8]; /* override the vendor's rows */
} pmu_models[] = {
    { "intel-v1", INTEL, "Core Duo", 0x6E8, 0xD, 0x80000008, { { 0xA, 0, { 0x07280201, 0, 0, 0 } } } },
    { "intel-v2", INTEL, "Core 2", 0x6FB, 0xD, 0x80000008, { { 0xA, 0, { 0x07280202, 0, 0, 0x503 } } } },
    { "intel-v3", INTEL, "Broadwell", 0x306D4, 0xD, 0x80000008, { { 0xA, 0, { 0x07300403, 0, 0, 0x603 } } } },
    { "intel-v4", INTEL, "Skylake", 0x506E3, 0x16, 0x80000008, { { 0xA, 0, { 0x07300404, 0, 0, 0x603 } } } },
    { "intel-v5", INTEL, "Sapphire Rapids", 0x806F8, 0x1F, 0x80000008, { { 0xA, 0, { 0x08300805, 0, 0xF, 0x8604 } } } },
    { "intel-v6", INTEL, "Lunar Lake", 0xB06D1, 0x23, 0x80000008,
      .rows = { { 0x7, 0, { 1, ALL, ALL, (uint32_t)~(FLAG(11) | FLAG(13)) } },
                { 0x7, 1, { ALL, 0, 0, 0 } },
                { 0xA, 0, { 0x0D300806, 0x280, 7, 0x8603 } },
                { 0x1A, 0, { 0x40000003, 0, 0, 0 } },
                { 0x23, 0, { 0xB, 3, 0, 0 } },
                { 0x23, 1, { 0x3FF, 0xF, 0, 0 } },
                { 0x23, 3, { 0x1DFF, 0, 0, 0 } } } },
    { "amd-legacy", AMD, "K10", 0x100F42, 0xD, 0x8000001B,
      .rows = { { 0x80000001, 0, { 0x100F42, 0, ~ZEN_EXTENSIONS, ALL } },
                { 0x80000007, 0, { 0, 0, 0, 0x180 } },
                { 0x80000008, 0, { 0, 0, 0, 0 } } } },
    { "amd-ext", AMD, "Zen 3", 0xA20F10, 0x10, 0x80000021, { { 0x80000021, 0, { 0x4, 0, 0, 0 } } } },
    { "amd-v2", AMD, "Zen 4", 0xA10F11, 0x10, 0x80000022,
      .rows = { { 0x80000021, 0, { 0x2004, 0, 0, 0 } }, { 0x80000022, 0, { 1, 0x1006, 0, 0 } } } },
    { "hygon", "HygonGenuine", "Dhyana", 0x900F01, 0xD, 0x8000001F, { {} } },
};

static const struct sim_dump_row intel_rows[] = {
    { 0x2, 0, { 0x00FEFF01, 0, 0, 0 } },
    { 0x6, 0, { 0x57, 2, 1, 0 } },
    { 0x7, 0, { 1, ALL, ALL, (uint32_t)~(FLAG(11) | FLAG(13) | FLAG(15)) } },
    { 0x7, 1, { (uint32_t)~FLAG(8), 0, 0, 0 } },
    { 0x80000001, 0, { 0, 0, 0x121, 0x2C100800 } },
    { 0x80000006, 0, { 0, 0, 0x01006040, 0 } },
    { 0x80000007, 0, { 0, 0, 0, 0x100 } },
};

static const struct sim_dump_row amd_rows[] = {
    { 0x6, 0, { 4, 0, 1, 0 } },
    { 0x7, 0, { 0, ALL, ALL, 0x10 } },
    { 0x80000005, 0, { 0, 0, 0x20080140, 0x20080140 } },
    { 0x80000006, 0, { 0, 0, 0x01006140, 0x00106140 } },
    { 0x80000007, 0, { 0, 0, 0, 0x4780 } },
    { 0x80000008, 0, { 0, ALL, 0, 0 } },
};

/* Leaf 4 or 0x8000001D: 32 KiB each of data and code, 256 KiB and 2 MiB, all with 8 ways of 64 bytes. */
static const struct sim_leaf caches[] = {
    { 0x121, 0x01C0003F, 63, 0 },
    { 0x122, 0x01C0003F, 63, 0 },
    { 0x143, 0x01C0003F, 511, 0 },
    { 0x163, 0x01C0003F, 4095, 0 },
};

static void add_rows(struct sim_dump *dump, const struct sim_dump_row *rows, size_t count)
{
    for (size_t i = 0; i < count && rows[i].leaf; i++)
        sim_dump_add_row(dump, rows[i]);
}

static void add_pmu_model(struct sim_dump *dump, const struct sim_pmu_model *model)
{
    bool is_intel = strcmp(model->vendor, INTEL) == 0;
    uint32_t vendor[3];
    memcpy(vendor, model->vendor, sizeof vendor);
    struct sim_leaf brand[3] = {};
    snprintf((char *)brand, sizeof brand, "Simulated %s (%s)", model->brand, model->name);
    /* ECX: speed steps, thermal monitor 2 and PDCM. EDX: thermal control. */
    uint32_t absent_ecx = is_intel ? 0 : FLAG(7) | FLAG(8) | FLAG(15), absent_edx = is_intel ? 0 : FLAG(22) | FLAG(29);

    sim_dump_add_cpu(dump, 0);
    add_rows(dump, model->rows, COUNT_OF(model->rows));
    sim_dump_add_row(dump, (struct sim_dump_row){ 0, 0, { model->max_leaf, vendor[0], vendor[2], vendor[1] } });
    sim_dump_add_row(dump, (struct sim_dump_row){ 1, 0, { model->signature, 0, ~absent_ecx, ~absent_edx } });
    sim_dump_add_row(dump, (struct sim_dump_row){ 0x80000000, 0, { .eax = model->max_extended_leaf } });
    add_rows(dump, is_intel ? intel_rows : amd_rows, is_intel ? COUNT_OF(intel_rows) : COUNT_OF(amd_rows));
    sim_dump_add_row(dump, (struct sim_dump_row){ 0x80000001, 0, { model->signature, 0, ALL, ALL } });
    for (uint32_t i = 0; i < COUNT_OF(brand); i++)
        sim_dump_add_row(dump, (struct sim_dump_row){ 0x80000002 + i, 0, brand[i] });
    for (uint32_t i = 0; i < COUNT_OF(caches); i++)
        sim_dump_add_row(dump, (struct sim_dump_row){ is_intel ? 4 : 0x8000001D, i, caches[i] });
}

bool sim_dump_load_pmu_model(struct sim_dump *dump, const char *name, char *message)
{
    for (size_t i = 0; i < COUNT_OF(pmu_models); i++) {
        if (strcasecmp(pmu_models[i].name, name) == 0) {
            add_pmu_model(dump, &pmu_models[i]);
            return true;
        }
    }
    int used = snprintf(message, SIM_MESSAGE_SIZE, "pmu=%.80s: the choices are", name);
    for (size_t i = 0; i < COUNT_OF(pmu_models); i++)
        used += snprintf(message + used, (size_t)(SIM_MESSAGE_SIZE - used), " %s", pmu_models[i].name);
    return false;
}
