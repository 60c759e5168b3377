/* System registers, page table entries and port I/O. Intel SDM volume 3A. */
#pragma once

#include "lib/math/base.h"

#define CR0_MP BIT(1)
#define CR0_EM BIT(2)
#define CR0_TS BIT(3)
#define CR0_NE BIT(5)
#define CR0_WP BIT(16)
#define CR0_AM BIT(18)

#define CR4_TSD        BIT(2)
#define CR4_PGE        BIT(7)
#define CR4_PCE        BIT(8)
#define CR4_OSFXSR     BIT(9)
#define CR4_OSXMMEXCPT BIT(10)
#define CR4_UMIP       BIT(11)
#define CR4_LA57       BIT(12)
#define CR4_FSGSBASE   BIT(16)
#define CR4_OSXSAVE    BIT(18)
#define CR4_SMEP       BIT(20)
#define CR4_SMAP       BIT(21)
#define CR4_PKE        BIT(22)
#define CR4_CET        BIT(23)
#define CR4_PKS        BIT(24)
#define CR4_LASS       BIT(27)
#define CR4_FRED       BIT(32)

#define DR7_RESET BIT(10)

#define RFLAGS_FIXED BIT(1)
#define RFLAGS_TF    BIT(8)
#define RFLAGS_IF    BIT(9)
#define RFLAGS_RF    BIT(16)

#define IA32_APIC_BASE 0x1b
#define X2APIC_MSRS    0x800

#define IA32_EFER           0xc0000080
#define EFER_SCE            BIT(0)
#define EFER_LME            BIT(8)
#define EFER_NXE            BIT(11)
#define IA32_STAR           0xc0000081
#define STAR_SYSCALL_CS     BITS(47, 32)
#define STAR_SYSRET_CS      BITS(63, 48)
#define IA32_LSTAR          0xc0000082
#define IA32_FMASK          0xc0000084
#define IA32_FS_BASE        0xc0000100
#define IA32_GS_BASE        0xc0000101
#define IA32_KERNEL_GS_BASE 0xc0000102

#define PAGE_SIZE    (4 * KIB)
#define PTE_PRESENT  BIT(0)
#define PTE_WRITABLE BIT(1)
#define PTE_USER     BIT(2)
#define PTE_PWT      BIT(3)
#define PTE_PCD      BIT(4)
#define PTE_ACCESSED BIT(5)
#define PTE_DIRTY    BIT(6)
#define PTE_LARGE    BIT(7)
#define PTE_GLOBAL   BIT(8)
#define PTE_ADDRESS  BITS(51, 12)
#define PTE_NX       BIT(63)
#define PTE_TABLE    (PTE_PRESENT | PTE_WRITABLE | PTE_USER | PTE_ACCESSED)

enum { PAGE_TABLE_ENTRIES = 512 };

struct [[gnu::packed]] descriptor_table_register {
    uint16_t limit;
    uint64_t base;
};

#define READ_REGISTER(name)                                                                                            \
    __extension__({                                                                                                    \
        uint64_t value_;                                                                                               \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(value_));                                                        \
        value_;                                                                                                        \
    })
#define WRITE_REGISTER(name, value) __asm__ volatile("mov %0, %%" #name : : "r"((uint64_t)(value)) : "memory")

static inline void invalidate_page(uint64_t address)
{
    __asm__ volatile("invlpg (%0)" : : "r"(address) : "memory");
}

static inline unsigned get_paging_levels(void)
{
    return READ_REGISTER(cr4) & CR4_LA57 ? 5 : 4;
}

/* The entries of `level` 1 map 4 KiB. */
static inline unsigned get_page_table_index(uint64_t address, unsigned level)
{
    return (address >> (3 + 9 * level)) % PAGE_TABLE_ENTRIES;
}

static inline uint8_t ioport_read_u8(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline uint32_t ioport_read_u32(uint16_t port)
{
    uint32_t value;
    __asm__ volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline void ioport_write_u8(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}
