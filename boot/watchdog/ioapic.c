/* Routes one unused pin of the first I/O APIC as an NMI. */
#include "boot/cpu/apic.h"
#include "boot/cpu/paging.h"
#include "boot/uefi/firmware.h"
#include "boot/watchdog/sources.h"

enum { IOREGSEL = 0, IOWIN = 4, IOAPICVER = 1, IOREDTBL = 0x10 };
#define IOAPICVER_MAX_ENTRY   BITS(23, 16)
#define REDIRECTION_MASK      BIT(16)
#define REDIRECTION_HIGH_DEST BITS(31, 24)

enum { BROADCAST_ID = 0xff };

static struct {
    volatile uint32_t *registers;
    unsigned rtc_pin;
    unsigned entry; /* The index of the acquired redirection entry. */
    uint32_t saved_low, saved_high, saved_index;
} ioapic;

void ioapic_find_device(void)
{
    struct madt_summary madt = firmware_read_madt();
    ioapic.registers = madt.ioapic_address ? paging_map_device(madt.ioapic_address) : nullptr;
    ioapic.rtc_pin = madt.rtc_interrupt;
}

unsigned ioapic_get_rtc_pin(void)
{
    return ioapic.rtc_pin;
}

static volatile uint32_t *select_register(unsigned index)
{
    ioapic.registers[IOREGSEL] = index;
    return &ioapic.registers[IOWIN];
}

bool ioapic_acquire_pin(unsigned pin, uint32_t apic_id)
{
    if (!ioapic.registers || apic_id >= BROADCAST_ID)
        return false;
    ioapic.saved_index = ioapic.registers[IOREGSEL];
    ioapic.entry = IOREDTBL + 2 * pin;
    bool is_unused = pin <= get_bit_field(IOAPICVER_MAX_ENTRY, *select_register(IOAPICVER)) &&
                     (*select_register(ioapic.entry) & REDIRECTION_MASK);
    if (is_unused) {
        ioapic.saved_low = *select_register(ioapic.entry);
        ioapic.saved_high = *select_register(ioapic.entry + 1);
        *select_register(ioapic.entry + 1) = (uint32_t)make_bit_field(REDIRECTION_HIGH_DEST, apic_id);
        *select_register(ioapic.entry) = APIC_DELIVERY_NMI; /* Physical destination, rising edge, unmasked. */
    }
    ioapic.registers[IOREGSEL] = ioapic.saved_index;
    return is_unused;
}

void ioapic_release_pin(void)
{
    *select_register(ioapic.entry) = ioapic.saved_low;
    *select_register(ioapic.entry + 1) = ioapic.saved_high;
    ioapic.registers[IOREGSEL] = ioapic.saved_index;
}
