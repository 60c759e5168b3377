#include "tools/sim/cpu_model.h"

#include <string.h>

enum { ATOM_TYPE = 0x20, CORE_TYPE = 0x40, KNIGHTS_LANDING = 0x57, KNIGHTS_MILL = 0x85 };

static const struct {
    enum sim_uarch uarch;
    unsigned slots;
    uint8_t models[16]; /* of family 6; leaf 0x1A identifies hybrid cores */
} uarch_table[] = {
    { OTHER_INTEL, 4, {} },
    { CORE2, 4, { 0x0F, 0x16, 0x17, 0x1D } },
    { NEHALEM, 4, { 0x1A, 0x1E, 0x1F, 0x2E, 0x25, 0x2C, 0x2F } },
    { SANDY_BRIDGE, 4, { 0x2A, 0x2D, 0x3A, 0x3E } },
    { HASWELL, 4, { 0x3C, 0x3F, 0x45, 0x46 } },
    { BROADWELL, 4, { 0x3D, 0x47, 0x4F, 0x56 } },
    { SKYLAKE, 4, { 0x4E, 0x5E, 0x55, 0x8E, 0x9E, 0xA5, 0xA6 } },
    { ICE_LAKE, 5, { 0x6A, 0x6C, 0x7D, 0x7E, 0x8C, 0x8D, 0xA7 } },
    { GOLDEN_COVE, 6, { 0x8F, 0xCF, 0xAD, 0xAE, 0x97, 0x9A, 0xB7, 0xBA, 0xBF, 0xD7 } },
    { LION_COVE, 8, {} },
    { COUGAR_COVE, 8, {} },
    { SILVERMONT, 2, { 0x37, 0x4A, 0x4C, 0x4D, 0x5A, KNIGHTS_LANDING, KNIGHTS_MILL } },
    { GOLDMONT, 3, { 0x5C, 0x5F } },
    { TREMONT, 4, { 0x86, 0x96, 0x9C } },
    { GRACEMONT, 5, { 0xBE } },
    { CRESTMONT, 6, { 0xAF, 0xB6 } },
    { SKYMONT, 8, {} },
    { DARKMONT, 8, { 0xDD } },
    { K10, 3, {} },
    { BULLDOZER, 4, {} },
    { ZEN1, 6, {} },
    { ZEN2, 6, {} },
    { ZEN3, 6, {} },
    { ZEN4, 6, {} },
    { ZEN5, 8, {} },
};

struct sim_leaf sim_model_get_leaf(const struct sim_cpu_model *model, uint32_t leaf, uint32_t subleaf)
{
    if (leaf > sim_dump_get_leaf(model->cpuid, leaf & 0x80000000, 0).eax)
        return (struct sim_leaf){};
    return sim_dump_get_leaf(model->cpuid, leaf, subleaf);
}

bool sim_model_is_knights(const struct sim_cpu_model *model)
{
    return model->uarch == SILVERMONT &&
           (model->model_number == KNIGHTS_LANDING || model->model_number == KNIGHTS_MILL);
}

static enum sim_uarch identify_intel_uarch(const struct sim_cpu_model *model, unsigned family)
{
    static const enum sim_uarch atoms[] = { OTHER_INTEL, GRACEMONT, CRESTMONT, SKYMONT, DARKMONT, DARKMONT };
    static const enum sim_uarch cores[] = {
        OTHER_INTEL, GOLDEN_COVE, GOLDEN_COVE, LION_COVE, COUGAR_COVE, COUGAR_COVE
    };
    uint32_t hybrid = sim_model_get_leaf(model, 0x1A, 0).eax;
    unsigned type = SLICE(hybrid, 31, 24), native_model = SLICE(hybrid, 23, 0);
    if (native_model && (type == ATOM_TYPE || type == CORE_TYPE))
        return native_model >= COUNT_OF(atoms) ? OTHER_INTEL : (type == ATOM_TYPE ? atoms : cores)[native_model];
    for (size_t i = 0; family == 6 && model->model_number && i < COUNT_OF(uarch_table); i++)
        if (memchr(uarch_table[i].models, (int)model->model_number, sizeof uarch_table[i].models))
            return uarch_table[i].uarch;
    return OTHER_INTEL;
}

static enum sim_uarch identify_amd_uarch(unsigned family, unsigned model)
{
    if (family == 0x17)
        return model < 0x30 || (model >= 0x50 && model < 0x60) ? ZEN1 : ZEN2;
    if (family == 0x19)
        return model < 0x10 || (model >= 0x20 && model < 0x60) ? ZEN3 : ZEN4;
    return family == 0x15 ? BULLDOZER : family == 0x18 ? ZEN1 : family > 0x19 ? ZEN5 : K10;
}

static void init_intel_counters(struct sim_cpu_model *model)
{
    struct sim_leaf pmu = sim_model_get_leaf(model, 0xA, 0);
    model->version = SLICE(pmu.eax, 7, 0);
    if (!model->version)
        return;
    uint64_t general = FLAG(SLICE(pmu.eax, 12, 8)) - 1, fixed = 0;
    model->general_width = SLICE(pmu.eax, 21, 16);
    model->fixed_width = SLICE(pmu.edx, 10, 5);
    model->has_global_ctrl = model->version >= 2;
    model->any_thread = model->version >= 3 && !(pmu.edx & FLAG(15));
    if (model->version >= 2)
        fixed = (FLAG(SLICE(pmu.edx, 4, 0)) - 1) | (model->version >= 5 ? pmu.ecx : 0);
    if (model->uarch == CORE2 && !pmu.edx) {
        /* Early steppings do not report their fixed counters. */
        fixed = 7;
        model->fixed_width = model->general_width;
    }
    if (model->uarch == GOLDEN_COVE) {
        /* On a hybrid CPU, leaf 0xA enumerates only the counters that both core types have. */
        general |= 0xFF;
        fixed |= 0xF;
    }

    model->select_bits = SPAN(31, 0) & ~(model->any_thread ? 0 : FLAG(21));
    if (sim_model_get_leaf(model, 7, 1).eax & FLAG(8)) {
        struct sim_leaf extension = sim_model_get_leaf(model, 0x23, 0);
        model->select_bits |= (extension.ebx & FLAG(0) ? SPAN(47, 40) : 0) | (extension.ebx & FLAG(1) ? FLAG(36) : 0);
        if (extension.eax & FLAG(1)) {
            general = sim_model_get_leaf(model, 0x23, 1).eax;
            fixed = sim_model_get_leaf(model, 0x23, 1).ebx;
        }
    }
    model->counter_mask =
        (general & (FLAG(SIM_GENERAL_MAX) - 1)) | ((fixed << SIM_FIRST_FIXED) & (FLAG(SIM_COUNTER_COUNT) - 1));
}

static void init_intel_model(struct sim_cpu_model *model)
{
    init_intel_counters(model);
    uint32_t features = sim_model_get_leaf(model, 7, 0).edx;
    model->counter3_needs_abort = (features & FLAG(13)) && !(features & FLAG(11));
    model->has_perf_metrics =
        (model->uarch & UARCH_RANGE(ICE_LAKE, COUGAR_COVE)) && (model->counter_mask & FLAG(SIM_FIRST_FIXED + 3));

    if (model->version >= 3 && (sim_model_get_leaf(model, 1, 0).ecx & FLAG(15))) {
        bool hides_metrics = model->uarch == GOLDEN_COVE && (features & FLAG(15));
        model->capabilities = FLAG(12) | (model->uarch == NEHALEM ? 0 : FLAG(13));
        model->capabilities |= model->has_perf_metrics && !hides_metrics ? FLAG(15) : 0;
    }
}

static void init_amd_model(struct sim_cpu_model *model)
{
    struct sim_leaf version2 = sim_model_get_leaf(model, 0x80000022, 0);
    model->has_perfctr_core = sim_model_get_leaf(model, 0x80000001, 0).ecx & FLAG(23);
    model->has_global_ctrl = model->has_perfctr_core && (version2.eax & FLAG(0));
    model->counter_mask = FLAG(model->has_global_ctrl    ? SLICE(version2.ebx, 3, 0)
                               : model->has_perfctr_core ? 6
                                                         : 4) -
                          1;
    model->general_width = 48;
}

void sim_model_init(struct sim_cpu_model *model, const struct sim_dump_cpu *cpuid, const struct sim_options *options)
{
    *model = (struct sim_cpu_model){ .cpuid = cpuid, .hypervisor_hidden = options->hypervisor_hidden };
    uint32_t vendor = sim_dump_get_leaf(cpuid, 0, 0).ebx, signature = sim_dump_get_leaf(cpuid, 1, 0).eax;
    unsigned family = SLICE(signature, 11, 8);
    family += family == 0xF ? SLICE(signature, 27, 20) : 0;
    model->model_number = SLICE(signature, 19, 16) << 4 | SLICE(signature, 7, 4);

    if (memcmp(&vendor, "Auth", 4) == 0 || memcmp(&vendor, "Hygo", 4) == 0) {
        model->uarch = identify_amd_uarch(family, model->model_number);
        init_amd_model(model);
    } else {
        model->uarch = memcmp(&vendor, "Genu", 4) == 0 ? identify_intel_uarch(model, family) : OTHER_INTEL;
        init_intel_model(model);
    }
    model->has_avx512 = options->avx512_count_only && (sim_model_get_leaf(model, 7, 0).ebx & LEAF_7_AVX512F);
    model->slots_per_cycle = uarch_table[__builtin_ctz(model->uarch)].slots;
    if (options->width)
        model->general_width = model->fixed_width = (unsigned)options->width;
}
