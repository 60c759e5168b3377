/* The local APIC of an acquired CPU, in xAPIC or x2APIC mode. */
#pragma once

#include "lib/math/base.h"

#define APIC_DELIVERY_NMI 0x400 /* The same in an LVT entry, an I/O APIC entry, an IPI and an MSI. */

#define APIC_WAKE_VECTOR 0xf0 /* Higher priority than any firmware vector that may be in service. */

[[nodiscard]] bool apic_get_id(uint32_t *id);

/* `message` is APIC_DELIVERY_NMI or APIC_WAKE_VECTOR. */
void apic_send_ipi(uint32_t target_id, uint32_t message);

/* Sends an EOI if `vector` is in service and edge-triggered. A level-triggered one would be raised again at once. */
void apic_send_eoi(unsigned vector);

enum { APIC_SAVED_REGISTERS = 14 };

struct apic_state {
    uint32_t saved_mask; /* Bit i is set if values[i] is valid. */
    uint32_t values[APIC_SAVED_REGISTERS];
    uint32_t timer_lvt;
    uint64_t timer_remaining, masked_tsc;
    uint8_t pic_mask;
};

/* Saves every writable register, and masks the LVT entries and the 8259 inputs that raise maskable interrupts. */
void apic_mask_sources(struct apic_state *state);

/* Restores `state`. Returns the timer's vector if the timer expired while masked, otherwise 0. */
unsigned apic_restore_state(const struct apic_state *state);

/* TPR values. The APIC does not signal a blocked interrupt to the core. NMIs are never blocked. */
enum apic_priority { APIC_BLOCK_NONE = 0, APIC_BLOCK_ALL_BUT_WAKE = APIC_WAKE_VECTOR - 1, APIC_BLOCK_ALL = 0xff };

void apic_set_priority(enum apic_priority priority);

[[nodiscard]] bool apic_enable_local(void);
