/* Checks of the counter width, through each way to read and write a counter. */
#include "bench/selftest/fixture.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/counter_msrs.h"

/* Far above the count of one workload plus an SMI, and below the error of a lost or spurious carry. */
#define INCREMENT_MAX BIT(30)

#define WIDTH_CHECK(id, ...)                                                                                           \
    CHECK(id, .stage = STAGE_WIDTH, .counters = ALL_COUNTERS, .requirements = REQUIRES_RING_0, .hexadecimal = true,    \
          __VA_ARGS__)

static const char narrow_write_message[] = "this PMU writes only the low 32 bits of a counter";

static uint64_t get_width_mask(const struct selftest_fixture *fixture, unsigned counter)
{
    return make_low_mask(pmu_get_counter_width(&fixture->core->pmu, counter));
}

static struct check_result check_high_bits(struct selftest_fixture *fixture, unsigned counter)
{
    fixture_program_defaults(fixture, BIT(counter));
    fixture_run_workload(fixture, counter);
    return check_in_range(1, INCREMENT_MAX, (int64_t)fixture_read_counter(fixture, counter));
}

WIDTH_CHECK(high_bits, .name = "high-bits", .run = check_high_bits,
            .failure_message = "A short count from zero has high bits set" HOST_KERNEL_ADVICE);

enum { CARRY_INTO_TOP_BIT = 64, CARRY_OUT_OF_TOP_BIT };

/* The parameter is the bit that the carry goes into. */
static struct check_result check_carry(struct selftest_fixture *fixture, unsigned counter)
{
    unsigned width = pmu_get_counter_width(&fixture->core->pmu, counter), bit = (unsigned)fixture->check->parameter;
    if (bit < CARRY_INTO_TOP_BIT && bit >= width)
        return skip_check("the counters are not that wide");
    bit = bit == CARRY_INTO_TOP_BIT ? width - 1 : bit == CARRY_OUT_OF_TOP_BIT ? width : bit;
    if (bit > 31 && bit < width && !fixture_has_full_writes(fixture, counter))
        return skip_check(narrow_write_message);
    uint64_t boundary = (make_low_mask(bit) + 1) & get_width_mask(fixture, counter);
    fixture_program_defaults(fixture, BIT(counter));
    fixture_write_counter(fixture, counter, boundary - FIXTURE_INCREMENT_MIN);
    fixture_run_workload(fixture, counter);
    return check_in_range((int64_t)boundary, (int64_t)(boundary + INCREMENT_MAX),
                          (int64_t)fixture_read_counter(fixture, counter));
}

#define CARRY_CHECK(id, check_name, bit)                                                                               \
    WIDTH_CHECK(id, .name = (check_name), .run = check_carry, .parameter = (bit),                                      \
                .failure_message =                                                                                     \
                    "Set just below this bit, the counter did not carry according to its enumerated width. In a "      \
                    "virtual machine, use the host's CPU model, so that CPUID gives the true width")

CARRY_CHECK(carry_31, "width-carry-31", 31);
CARRY_CHECK(carry_32, "width-carry-32", 32);
CARRY_CHECK(carry_40, "width-carry-40", 40);
CARRY_CHECK(carry_top, "width-carry-top", CARRY_INTO_TOP_BIT);
CARRY_CHECK(wrap, "width-wrap", CARRY_OUT_OF_TOP_BIT);

/* Writes a pattern and then its complement, so that every bit is tested as 0 and as 1. */
static struct check_result check_bit_patterns(struct selftest_fixture *fixture, unsigned counter,
                                              uint64_t (*read)(struct selftest_fixture *, unsigned))
{
    uint64_t pattern = UINT64_C(0xffffffffa5c3965a); /* Reachable by a sign-extended 32-bit write. */
    if (fixture_has_full_writes(fixture, counter))
        pattern = UINT64_C(0x5a5a9639a5c3965a);
    fixture_program_defaults(fixture, BIT(counter));
    fixture_stop_counter(fixture, counter);
    struct check_result result = {};
    for (unsigned i = 0; i < 2 && result.status != CHECK_FAILED; i++, pattern = ~pattern) {
        fixture_write_counter(fixture, counter, pattern);
        uint64_t expected = read == fixture_read_counter ? pattern & get_width_mask(fixture, counter)
                                                         : fixture_read_counter(fixture, counter);
        result = check_is_equal(expected, read(fixture, counter));
    }
    return result;
}

static struct check_result check_full_width_write(struct selftest_fixture *fixture, unsigned counter)
{
    return fixture_has_full_writes(fixture, counter) ? check_bit_patterns(fixture, counter, fixture_read_counter)
                                                     : skip_check(narrow_write_message);
}

WIDTH_CHECK(full_write, .name = "full-width-write", .run = check_full_width_write,
            .failure_message = "The counter does not keep all the bits that are written to it. In a virtual machine, "
                               "use the host's CPU model and update the host's kernel");

static struct check_result check_sign_extension(struct selftest_fixture *fixture, unsigned counter)
{
    enum { LEGACY_ADDRESSES = 8 };
    if (fixture->core->pmu.caps.kind != PMU_INTEL || counter >= LEGACY_ADDRESSES)
        return skip_check("only Intel's general counters have 32-bit writes");
    fixture_program_defaults(fixture, BIT(counter));
    fixture_stop_counter(fixture, counter);
    fixture_write_msr(fixture, IA32_PMC0 + counter, 0x112345678);
    struct check_result positive = check_is_equal(0x12345678, fixture_read_counter(fixture, counter));
    fixture_write_msr(fixture, IA32_PMC0 + counter, 0x87654321);
    uint64_t extended = UINT64_C(0xffffffff87654321) & get_width_mask(fixture, counter);
    return positive.status == CHECK_FAILED ? positive
                                           : check_is_equal(extended, fixture_read_counter(fixture, counter));
}

WIDTH_CHECK(sign_extension, .name = "width-sign-extension", .run = check_sign_extension,
            .failure_message = "A write to IA32_PMCx should copy bit 31 into all the bits above it" HOST_KERNEL_ADVICE);

static uint64_t read_by_rdpmc(struct selftest_fixture *fixture, unsigned counter)
{
    uint64_t value = 0;
    if (cpu_read_pmc(counter_get_rdpmc_index(counter), &value) != CPU_OK)
        fixture->first_error = "RDPMC faulted";
    return value;
}

static struct check_result check_rdpmc_matches_rdmsr(struct selftest_fixture *fixture, unsigned counter)
{
    return check_bit_patterns(fixture, counter, read_by_rdpmc);
}

WIDTH_CHECK(rdpmc, .name = "rdpmc-matches-rdmsr", .run = check_rdpmc_matches_rdmsr,
            .failure_message = "RDPMC and RDMSR give different values for a stopped counter" HOST_KERNEL_ADVICE);
