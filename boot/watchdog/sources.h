/* The devices that raise and route the watchdog's NMI. */
#pragma once

#include "boot/cpu/watchdog.h"

void hpet_find_device(void);
void ioapic_find_device(void);
unsigned ioapic_get_rtc_pin(void);

/* Routes `pin` of the first I/O APIC as an NMI. Fails if `pin` is absent or in use, or if `apic_id` exceeds 254. */
[[nodiscard]] bool ioapic_acquire_pin(unsigned pin, uint32_t apic_id);
void ioapic_release_pin(void);

extern const struct watchdog_source hpet_msi_watchdog, hpet_ioapic_watchdog, rtc_watchdog, ipi_watchdog;
