/* Our encodings against libpfm4's, an independent source, for every event that both know. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/events/table.h"
#include "tests/support/unit.h"
#include "tests/unit/libpfm_known_mismatches.h"

#define CONTROL_BITS (EVTSEL_USR | EVTSEL_OS | EVTSEL_INT | EVTSEL_EN | BITS(41, 40))

static const char *const table_to_libpfm_pmu[][2] = {
    { "bonnell", "atom" },
    { "silvermont", "slm" },
    { "goldmont", "glm" },
    { "snowridgex", "tmt" },
    { "knightslanding", "knl" },
    { "nehalemep", "nhm" },
    { "nehalemex", "nhm_ex" },
    { "westmereep-sp", "wsm" },
    { "westmereep-dp", "wsm_dp" },
    { "sandybridge", "snb" },
    { "jaketown", "snb_ep" },
    { "ivybridge", "ivb" },
    { "ivytown", "ivb_ep" },
    { "haswell", "hsw" },
    { "haswellx", "hsw_ep" },
    { "broadwell", "bdw" },
    { "broadwellx", "bdw_ep" },
    { "skylake", "skl" },
    { "skylakex", "skx" },
    { "cascadelakex", "clx" },
    { "icelake", "icl" },
    { "icelakex", "icx" },
    { "sapphirerapids", "spr" },
    { "amdzen1", "amd64_fam17h_zen1" },
    { "amdzen2", "amd64_fam17h_zen2" },
    { "amdzen3", "amd64_fam19h_zen3" },
    { "amdzen4", "amd64_fam19h_zen4" },
};

/* libpfm4 has its own names for AMD's events, and Linux uses the vendor's mnemonics. */
static const char *const amd_names[][2] = {
    { "ex_ret_instr", "RETIRED_INSTRUCTIONS" },
    { "ex_ret_ops", "RETIRED_OPS" },
    { "ex_ret_cops", "RETIRED_UOPS" },
    { "ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS" },
    { "ex_ret_brn_misp", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED" },
    { "ex_ret_brn_tkn", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" },
    { "ex_ret_brn_far", "RETIRED_FAR_CONTROL_TRANSFERS" },
    { "ex_ret_near_ret", "RETIRED_NEAR_RETURNS" },
    { "ex_ret_cond", "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" },
    { "ex_div_count", "DIV_OP_COUNT" },
    { "ls_not_halted_cyc", "CYCLES_NOT_IN_HALT" },
    { "ls_dispatch", "LS_DISPATCH" },
    { "fp_ret_sse_avx_ops", "RETIRED_SSE_AVX_FLOPS" },
    { "ex_ret_mmx_fp_instr", "RETIRED_MMX_FP_INSTRUCTIONS" },
    { "ls_l1_d_tlb_miss", "L1_DTLB_MISS" },
    { "l2_request_g1", "REQUESTS_TO_L2_GROUP1" },
    { "l2_cache_req_stat", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS" },
    { "ls_pref_instr_disp", "PREFETCH_INSTRUCTIONS_DISPATCHED" },
};

static void format_libpfm_name(const char *name, char *buffer, size_t size)
{
    size_t stem = strcspn(name, ".");
    (void)snprintf(buffer, size, "%s", name);
    for (size_t i = 0; i < ARRAY_LENGTH(amd_names); i++)
        if (strlen(amd_names[i][0]) == stem && strncmp(name, amd_names[i][0], stem) == 0)
            (void)snprintf(buffer, size, "%s%s", amd_names[i][1], name + stem);
    if (string_has_prefix(name, "OFFCORE_RESPONSE."))
        (void)snprintf(buffer, size, "OFFCORE_RESPONSE_0%s", name + stem);
}

static bool is_listed(const char *table, const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(disagreements); i++)
        if (string_find_token(disagreements[i].tables, table) >= 0 && string_matches_glob(disagreements[i].names, name))
            return true;
    return false;
}

struct comparison_counts {
    unsigned compared, listed, unlisted;
};

static void compare_event(const char *table, struct table_event event, struct comparison_counts *counts)
{
    char buffer[256];
    uint64_t codes[4] = {};
    pfm_pmu_encode_arg_t libpfm_encoding = { .codes = codes,
                                             .count = ARRAY_LENGTH(codes),
                                             .size = sizeof libpfm_encoding };
    const struct event_encoding *encoding = event.encoding;
    format_libpfm_name(event.name, buffer, sizeof buffer);
    if (!encoding->general_mask || (encoding->flags & EVENT_AMD_L3) ||
        pfm_get_os_event_encoding(buffer, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &libpfm_encoding) != PFM_SUCCESS)
        return;
    counts->compared++;
    uint64_t config = codes[0] & ~CONTROL_BITS, extra = libpfm_encoding.count > 1 ? codes[1] : 0;
    if ((config == encoding->config || config == extra_reg_get_config(encoding->extra_reg, encoding->config, 1)) &&
        (extra == encoding->extra_value || (encoding->flags & EVENT_NEEDS_EXTRA_VALUE)))
        return;
    if (is_listed(table, event.name)) {
        counts->listed++;
        return;
    }
    counts->unlisted++;
    printf("# %s %s: ours %#llx %#llx, libpfm4's %#llx %#llx\n", table, event.name,
           (unsigned long long)encoding->config, (unsigned long long)encoding->extra_value, (unsigned long long)config,
           (unsigned long long)extra);
}

static struct comparison_counts compare_table(const char *name, const char *pmu)
{
    struct comparison_counts counts = {};
    const struct event_table *table;
    for (size_t i = 0; (table = get_event_table(i)) && strcmp(table->name, name) != 0;)
        i++;
    if (setenv("LIBPFM_FORCE_PMU", pmu, 1) == 0 && pfm_initialize() == PFM_SUCCESS)
        for (size_t row = 0; row < event_table_get_size(table); row++)
            compare_event(name, event_table_get_event(table, row), &counts);
    return counts;
}

/* libpfm4 detects the PMU only once per process. */
static struct comparison_counts compare_in_child(const char *name, const char *pmu)
{
    struct comparison_counts counts = {};
    int pipe_fds[2];
    assert_int_equal(pipe(pipe_fds), 0);
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        counts = compare_table(name, pmu);
        (void)fflush(stdout);
        _exit(write(pipe_fds[1], &counts, sizeof counts) != sizeof counts);
    }
    (void)close(pipe_fds[1]);
    assert_int_equal(read(pipe_fds[0], &counts, sizeof counts), sizeof counts);
    (void)close(pipe_fds[0]);
    assert_int_equal(waitpid(child, nullptr, 0), child);
    return counts;
}

static void every_disagreement_is_listed(void **)
{
    struct comparison_counts all = {};
    for (size_t i = 0; i < ARRAY_LENGTH(table_to_libpfm_pmu); i++) {
        struct comparison_counts counts = compare_in_child(table_to_libpfm_pmu[i][0], table_to_libpfm_pmu[i][1]);
        assert_int_not_equal(counts.compared, 0);
        all = (struct comparison_counts){ all.compared + counts.compared, all.listed + counts.listed,
                                          all.unlisted + counts.unlisted };
    }
    printf("# %u events compared; %u disagree as listed\n", all.compared, all.listed);
    assert_int_equal(all.unlisted, 0);
    assert_in_range(all.compared, 4001, UINT32_MAX);
}

/* Later versions of libpfm4 request an oversized allocation when a PMU is forced, and handle its failure. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(every_disagreement_is_listed) };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
