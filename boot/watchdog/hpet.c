/* Watchdog sources on an unused HPET comparator (IA-PC HPET 1.0a). Every HPET supports the 32-bit accesses used. */
#include <string.h>

#include "boot/cpu/apic.h"
#include "boot/cpu/paging.h"
#include "boot/uefi/firmware.h"
#include "boot/watchdog/sources.h"

#define NUM_TIM_CAP BITS(12, 8)
#define ENABLE_CNF  0x1U
#define LEG_RT_CNF  0x2U

#define TN_INT_ENB_CNF      0x0004U
#define TN_32MODE_CNF       0x0100U
#define TN_INT_ROUTE_CNF    BITS(13, 9)
#define TN_FSB_EN_CNF       0x4000U
#define TN_FSB_INT_DEL_CAP  0x8000U
#define MSI_ADDRESS         0xfee00000
#define MSI_ADDRESS_DEST_ID BITS(19, 12)

#define PERIOD_FS_MAX 100000000
#define FS_PER_US     1000000000

struct hpet_comparator {
    uint32_t config, route_cap;
    uint32_t value[2];
    uint32_t fsb_value, fsb_address;
    uint32_t reserved[2];
};

struct hpet_registers {
    uint32_t capabilities, period_fs, reserved[2];
    uint32_t config, reserved2[55];
    uint32_t counter[2], reserved3[2];
    struct hpet_comparator comparators[24];
};

static volatile struct hpet_registers *hpet;

static struct {
    volatile struct hpet_comparator *comparator;
    bool uses_ioapic;
    struct hpet_comparator saved;
    uint32_t saved_config, saved_counter[2];
    uint32_t period_fs;
} hpet_state;

void hpet_find_device(void)
{
    enum { ADDRESS_SPACE = 40, ADDRESS = 44 };
    size_t size;
    uint64_t address;
    const uint8_t *table = firmware_find_acpi_table("HPET", &size);
    if (!table || size < ADDRESS + sizeof address || table[ADDRESS_SPACE] != 0)
        return;
    memcpy(&address, table + ADDRESS, sizeof address);
    if (address && address % sizeof *hpet == 0)
        hpet = (volatile struct hpet_registers *)paging_map_device(address);
}

/* Routes `comparator` to `apic_id` as an NMI. Returns the configuration bits for that route, or 0 on failure. */
static uint32_t route_interrupt(volatile struct hpet_comparator *comparator, uint32_t apic_id)
{
    enum { FIRST_PIN_PAST_ISA = 16 }; /* Lower pins are shared with running timers. */
    if (!hpet_state.uses_ioapic) {
        if (!(comparator->config & TN_FSB_INT_DEL_CAP) || apic_id >= 0xff)
            return 0;
        hpet_state.saved.fsb_value = comparator->fsb_value;
        hpet_state.saved.fsb_address = comparator->fsb_address;
        comparator->fsb_value = APIC_DELIVERY_NMI;
        comparator->fsb_address = MSI_ADDRESS | (uint32_t)make_bit_field(MSI_ADDRESS_DEST_ID, apic_id);
        return TN_FSB_EN_CNF;
    }
    uint32_t pins = comparator->route_cap;
    for (unsigned pin = 31; pin >= FIRST_PIN_PAST_ISA; pin--)
        if ((pins & BIT(pin)) && ioapic_acquire_pin(pin, apic_id))
            return (uint32_t)make_bit_field(TN_INT_ROUTE_CNF, pin);
    return 0;
}

static uint32_t convert_us_to_hpet_ticks(uint64_t microseconds)
{
    return (uint32_t)MIN(microseconds * FS_PER_US / hpet_state.period_fs + 1, INT32_MAX);
}

static void set_hpet_timeout(uint64_t microseconds)
{
    enum { WRITE_MICROSECONDS = 5 }; /* The comparator fires only on equality, so the write must land first. */
    hpet_state.comparator->value[0] = hpet->counter[0] + convert_us_to_hpet_ticks(microseconds + WRITE_MICROSECONDS);
}

static void start_comparator(volatile struct hpet_comparator *comparator, uint32_t routing)
{
    hpet_state.comparator = comparator;
    hpet_state.saved.config = comparator->config;
    for (size_t half = 0; half < 2; half++) {
        hpet_state.saved.value[half] = comparator->value[half];
        hpet_state.saved_counter[half] = hpet->counter[half];
    }
    comparator->config = TN_32MODE_CNF | routing;
    set_hpet_timeout(UINT32_MAX);
    comparator->config = TN_32MODE_CNF | routing | TN_INT_ENB_CNF;
    hpet->config = hpet_state.saved_config | ENABLE_CNF;
}

static bool open_hpet(const struct watchdog_source *source, uint32_t apic_id, uint64_t max_microseconds)
{
    if (!hpet)
        return false;
    hpet_state.uses_ioapic = source == &hpet_ioapic_watchdog;
    hpet_state.period_fs = hpet->period_fs;
    hpet_state.saved_config = hpet->config;
    if (!hpet_state.period_fs || hpet_state.period_fs > PERIOD_FS_MAX ||
        convert_us_to_hpet_ticks(max_microseconds) == INT32_MAX)
        return false;
    size_t count = MIN(get_bit_field(NUM_TIM_CAP, hpet->capabilities) + 1, ARRAY_LENGTH(hpet->comparators));
    size_t first = hpet_state.saved_config & LEG_RT_CNF ? 2 : 0;
    while (count-- > first) {
        volatile struct hpet_comparator *comparator = &hpet->comparators[count];
        uint32_t routing = comparator->config & TN_INT_ENB_CNF ? 0 : route_interrupt(comparator, apic_id);
        if (routing) {
            start_comparator(comparator, routing);
            return true;
        }
    }
    return false;
}

static void close_hpet(void)
{
    volatile struct hpet_comparator *comparator = hpet_state.comparator;
    comparator->config &= ~TN_INT_ENB_CNF;
    comparator->config = hpet_state.saved.config;
    hpet->config = hpet_state.saved_config;
    for (size_t half = 0; half < 2; half++) {
        comparator->value[half] = hpet_state.saved.value[half];
        if (!(hpet_state.saved_config & ENABLE_CNF))
            hpet->counter[half] = hpet_state.saved_counter[half];
    }
    if (hpet_state.uses_ioapic) {
        ioapic_release_pin();
    } else {
        comparator->fsb_value = hpet_state.saved.fsb_value;
        comparator->fsb_address = hpet_state.saved.fsb_address;
    }
}

const struct watchdog_source hpet_msi_watchdog = { "hpet-msi", open_hpet, set_hpet_timeout, .close = close_hpet };
const struct watchdog_source hpet_ioapic_watchdog = { "hpet-ioapic", open_hpet, set_hpet_timeout, .close = close_hpet };
