#include "boot/cpu/apic.h"

#include "bench/platform/platform.h"
#include "boot/cpu/paging.h"
#include "boot/uefi/timer.h"
#include "pmu/cpu/msr.h"

#define APIC_BASE_BSP     BIT(8)
#define APIC_BASE_EXTD    BIT(10)
#define APIC_BASE_ENABLE  BIT(11)
#define IA32_TSC_DEADLINE 0x6e0

#define APIC_ID              0x20
#define XAPIC_ID             BITS(31, 24)
#define APIC_VERSION         0x30
#define VERSION_MAX_LVT      BITS(23, 16)
#define APIC_TPR             0x80
#define APIC_EOI             0xb0
#define APIC_LDR             0xd0
#define APIC_DFR             0xe0
#define APIC_SPURIOUS        0xf0
#define SPURIOUS_APIC_ENABLE 0x100
#define APIC_ISR             0x100
#define APIC_TMR             0x180
#define APIC_LVT_CMCI        0x2f0
#define APIC_ICR_LOW         0x300
#define ICR_SEND_PENDING     0x1000
#define ICR_ASSERT           0x4000
#define APIC_ICR_HIGH        0x310
#define APIC_LVT_TIMER       0x320
#define APIC_LVT_THERMAL     0x330
#define APIC_LVT_PERFMON     0x340
#define APIC_LVT_LINT0       0x350
#define APIC_LVT_LINT1       0x360
#define APIC_LVT_ERROR       0x370
#define LVT_VECTOR           BITS(7, 0)
#define LVT_DELIVERY_MODE    BITS(10, 8)
#define LVT_MASK             0x10000U
#define LVT_PERIODIC         BIT(17)
#define LVT_TSC_DEADLINE     BIT(18)
#define APIC_INITIAL_COUNT   0x380
#define APIC_CURRENT_COUNT   0x390
#define APIC_DIVIDE          0x3e0

enum { DELIVERY_FIXED = 0, DELIVERY_EXTINT = 7, PIC_MASTER_IMR = 0x21, PIC_ALL_MASKED = 0xff };
enum { FIRMWARE_TICK_MICROSECONDS = 10000 }; /* EDK II's default. */

/* In restore order: an LVT entry cannot be unmasked while the APIC is disabled, and writing the initial count starts
 * the timer. */
static const struct {
    uint16_t offset;
    uint8_t min_lvt_count; /* The LVT size from which this entry exists; 0 for other registers. */
} saved_registers[APIC_SAVED_REGISTERS] = {
    { APIC_SPURIOUS, 0 },  { APIC_ID, 0 },          { APIC_DFR, 0 },           { APIC_LDR, 0 },
    { APIC_DIVIDE, 0 },    { APIC_LVT_TIMER, 1 },   { APIC_INITIAL_COUNT, 0 }, { APIC_LVT_LINT0, 1 },
    { APIC_LVT_LINT1, 1 }, { APIC_LVT_PERFMON, 5 }, { APIC_LVT_THERMAL, 6 },   { APIC_LVT_CMCI, 7 },
    { APIC_LVT_ERROR, 1 }, { APIC_TPR, 0 },
};

struct local_apic {
    bool present, is_bsp;
    volatile uint32_t *registers; /* nullptr in x2APIC mode. */
};

static struct local_apic get_local_apic(void)
{
    uint64_t base;
    if (!read_msr_safe(IA32_APIC_BASE, &base) || !(base & APIC_BASE_ENABLE))
        return (struct local_apic){ .present = false };
    bool is_x2apic = base & APIC_BASE_EXTD, is_bsp = base & APIC_BASE_BSP;
    volatile uint32_t *registers = is_x2apic ? nullptr : paging_map_device(base & PTE_ADDRESS);
    return (struct local_apic){ .present = is_x2apic || registers, .is_bsp = is_bsp, .registers = registers };
}

static bool apic_read_register(struct local_apic apic, unsigned offset, uint32_t *value)
{
    uint64_t msr_value = 0;
    if (!apic.present || (!apic.registers && !read_msr_safe(X2APIC_MSRS + offset / 16, &msr_value)))
        return false;
    *value = apic.registers ? apic.registers[offset / 4] : (uint32_t)msr_value;
    return true;
}

static void apic_write_register(struct local_apic apic, unsigned offset, uint32_t value)
{
    if (apic.registers)
        apic.registers[offset / 4] = value;
    else if (apic.present)
        write_msr_safe(X2APIC_MSRS + offset / 16, value);
}

bool apic_get_id(uint32_t *id)
{
    struct local_apic apic = get_local_apic();
    if (!apic_read_register(apic, APIC_ID, id))
        return false;
    if (apic.registers)
        *id = (uint32_t)get_bit_field(XAPIC_ID, *id);
    return true;
}

void apic_send_ipi(uint32_t target_id, uint32_t message)
{
    enum { POLLS_MAX = 100000 };
    struct local_apic apic = get_local_apic();
    /* An x2APIC write is not ordered after earlier stores, which the target is about to read. */
    __asm__ volatile("mfence; lfence" : : : "memory");
    if (!apic.registers) {
        write_msr_safe(X2APIC_MSRS + APIC_ICR_LOW / 16, (uint64_t)target_id << 32 | ICR_ASSERT | message);
        return;
    }
    uint32_t saved_icr_high = apic.registers[APIC_ICR_HIGH / 4];
    apic_write_register(apic, APIC_ICR_HIGH, (uint32_t)make_bit_field(XAPIC_ID, target_id));
    apic_write_register(apic, APIC_ICR_LOW, ICR_ASSERT | message);
    for (unsigned poll = 0; poll < POLLS_MAX && (apic.registers[APIC_ICR_LOW / 4] & ICR_SEND_PENDING); poll++)
        __builtin_ia32_pause();
    apic_write_register(apic, APIC_ICR_HIGH, saved_icr_high);
}

/* Returns 0 if the register cannot be read. */
static uint32_t apic_get_register(struct local_apic apic, unsigned offset)
{
    uint32_t value;
    return apic_read_register(apic, offset, &value) ? value : 0;
}

void apic_send_eoi(unsigned vector)
{
    struct local_apic apic = get_local_apic();
    unsigned offset = vector / 32 * 16;
    if (apic_get_register(apic, APIC_ISR + offset) & ~apic_get_register(apic, APIC_TMR + offset) & BIT(vector % 32))
        apic_write_register(apic, APIC_EOI, 0);
}

/* In every timer mode, the value returned is reloaded or becomes 0 when the timer expires. */
static uint64_t read_timer(struct local_apic apic, uint32_t timer_lvt)
{
    uint64_t deadline;
    if (timer_lvt & LVT_TSC_DEADLINE)
        return read_msr_safe(IA32_TSC_DEADLINE, &deadline) ? deadline : 0;
    return apic_get_register(apic, APIC_CURRENT_COUNT);
}

static bool raises_maskable_interrupt(uint32_t lvt)
{
    uint64_t mode = get_bit_field(LVT_DELIVERY_MODE, lvt);
    return !(lvt & LVT_MASK) && (mode == DELIVERY_FIXED || mode == DELIVERY_EXTINT);
}

void apic_mask_sources(struct apic_state *state)
{
    struct local_apic apic = get_local_apic();
    *state = (struct apic_state){ .timer_lvt = apic_get_register(apic, APIC_LVT_TIMER), .pic_mask = PIC_ALL_MASKED };
    state->timer_remaining = read_timer(apic, state->timer_lvt);
    state->masked_tsc = cpu_read_tsc();

    /* Through an I/O APIC, the 8259 bypasses both LINT0 and the task priority. */
    if (apic.is_bsp)
        state->pic_mask = ioport_read_u8(PIC_MASTER_IMR);
    if (state->pic_mask != PIC_ALL_MASKED)
        ioport_write_u8(PIC_MASTER_IMR, PIC_ALL_MASKED);

    uint64_t lvt_count = get_bit_field(VERSION_MAX_LVT, apic_get_register(apic, APIC_VERSION)) + 1;
    for (unsigned i = 0; i < APIC_SAVED_REGISTERS; i++) {
        unsigned offset = saved_registers[i].offset, min_lvt_count = saved_registers[i].min_lvt_count;
        if (lvt_count < min_lvt_count || (offset == APIC_DFR && !apic.registers) ||
            !apic_read_register(apic, offset, &state->values[i]))
            continue;
        state->saved_mask |= 1U << i;
        if (min_lvt_count && raises_maskable_interrupt(state->values[i]))
            apic_write_register(apic, offset, state->values[i] | LVT_MASK);
    }
}

unsigned apic_restore_state(const struct apic_state *state)
{
    struct local_apic apic = get_local_apic();
    FOR_EACH_BIT (i, state->saved_mask)
        if (apic_get_register(apic, saved_registers[i].offset) != state->values[i])
            apic_write_register(apic, saved_registers[i].offset, state->values[i]);
    if (state->pic_mask != PIC_ALL_MASKED)
        ioport_write_u8(PIC_MASTER_IMR, state->pic_mask);

    uint64_t remaining = read_timer(apic, state->timer_lvt);
    bool expired = remaining > state->timer_remaining || (state->timer_remaining && !remaining);
    /* After a whole period, the count no longer shows whether the timer expired. */
    expired |= (state->timer_lvt & LVT_PERIODIC) && remaining &&
               cpu_read_tsc() - state->masked_tsc >= convert_us_to_ticks(FIRMWARE_TICK_MICROSECONDS);
    return expired && !(state->timer_lvt & LVT_MASK) ? (unsigned)get_bit_field(LVT_VECTOR, state->timer_lvt) : 0;
}

void apic_set_priority(enum apic_priority priority)
{
    apic_write_register(get_local_apic(), APIC_TPR, priority);
}

bool apic_enable_local(void)
{
    struct local_apic apic = get_local_apic();
    uint32_t spurious;
    if (!apic_read_register(apic, APIC_SPURIOUS, &spurious))
        return false;
    if (!(spurious & SPURIOUS_APIC_ENABLE))
        apic_write_register(apic, APIC_SPURIOUS, spurious | SPURIOUS_APIC_ENABLE);
    return true;
}

bool platform_enable_overflow_nmi(void)
{
    struct local_apic apic = get_local_apic();
    if (!apic_enable_local() || !apic_read_register(apic, APIC_LVT_PERFMON, &(uint32_t){}))
        return false;
    apic_write_register(apic, APIC_LVT_PERFMON, APIC_DELIVERY_NMI);
    return true;
}
