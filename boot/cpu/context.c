#include "boot/cpu/context.h"

#include <string.h>

#include "boot/cpu/paging.h"
#include "boot/cpu/trap.h"
#include "pmu/cpu/exception.h"
#include "pmu/cpu/identity.h"
#include "pmu/cpu/msr.h"

#define LEAF_1_ECX_XSAVE    BIT(26)
#define LEAF_7_EBX_FSGSBASE BIT(0)
#define XCR0_SUPPORTED_MASK (BITS(2, 0) | BITS(7, 5) | BITS(19, 17)) /* x87, SSE, AVX; AVX-512; AMX; APX */
#define TSS_DESCRIPTOR_BUSY BIT(41)
#define MXCSR_RESET         0x1f80
#define X87_CONTROL_RESET   0x37f

struct [[gnu::aligned(16)]] fxsave_area {
    uint16_t fcw;
    uint8_t x87_status[22];
    uint32_t mxcsr;
    uint8_t registers[484];
};

/* Cached, because CPUID causes a VM exit under a hypervisor. The values are equal on all cores of a hybrid CPU. */
static struct {
    struct idt_gate *idt;
    struct fxsave_area *initial_vectors; /* Followed by a zeroed XSAVE header. */
    size_t initial_vectors_size;
    uint64_t xcr0; /* 0 without XSAVE. */
    uint64_t cr4_set_mask;
} shared_state;

bool cpu_init_shared_tables(struct error *error)
{
    struct cpuid xsave = read_cpuid_leaf(1, 0).ecx & LEAF_1_ECX_XSAVE ? read_cpuid_leaf(0xd, 0) : (struct cpuid){};
    shared_state.xcr0 = xsave.eax & XCR0_SUPPORTED_MASK;
    shared_state.cr4_set_mask = CR4_PGE | CR4_PCE | CR4_OSFXSR | CR4_OSXMMEXCPT |
                                (shared_state.xcr0 ? CR4_OSXSAVE : 0) |
                                (read_cpuid_leaf(7, 0).ebx & LEAF_7_EBX_FSGSBASE ? CR4_FSGSBASE : 0);
    shared_state.initial_vectors_size = MAX(xsave.ecx, PAGE_SIZE);
    shared_state.initial_vectors = allocate_pages(shared_state.initial_vectors_size, PAGE_SIZE);
    shared_state.idt = allocate_pages(PAGE_SIZE, PAGE_SIZE);
    if (!shared_state.initial_vectors || !shared_state.idt || !paging_init_tables() ||
        !paging_map_in_sandbox(shared_state.idt, PAGE_SIZE, address_spaces.nx_mask) ||
        !paging_map_in_sandbox(trap_code_start, (size_t)(trap_code_end - trap_code_start), 0) ||
        !paging_map_in_sandbox(sandbox_exit, 1, PTE_USER))
        return error_set(error, "out of memory allocating the page tables and the IDT");
    shared_state.initial_vectors->fcw = X87_CONTROL_RESET;
    shared_state.initial_vectors->mxcsr = MXCSR_RESET;
    trap_fill_idt(shared_state.idt);
    return true;
}

void cpu_free_shared_tables(void)
{
    paging_free_tables();
    free_pages(shared_state.idt, PAGE_SIZE);
    free_pages(shared_state.initial_vectors, shared_state.initial_vectors_size);
}

/* The accessed bits are preset, because the GDT is read-only in the sandbox address space. */
static void fill_descriptors(struct per_cpu *cpu)
{
    uint64_t tss = (uint64_t)&cpu->tss;
    cpu->gdt[SELECTOR_KERNEL_CODE / 8] = 0x00af9b000000ffff;
    cpu->gdt[SELECTOR_KERNEL_DATA / 8] = 0x00cf93000000ffff;
    cpu->gdt[SELECTOR_USER_DATA / 8] = 0x00cff3000000ffff;
    cpu->gdt[SELECTOR_USER_CODE / 8] = 0x00affb000000ffff;
    cpu->gdt[SELECTOR_TSS / 8] = 0x0000890000000000 | (sizeof cpu->tss - 1) | make_bit_field(BITS(39, 16), tss) |
                                 make_bit_field(BITS(63, 56), tss >> 24);
    cpu->gdt[SELECTOR_TSS / 8 + 1] = tss >> 32;
    for (enum trap_stack stack = 0; stack < TRAP_STACK_COUNT; stack++)
        cpu->tss.ist[stack] = (uint64_t)cpu->stacks[stack] + sizeof cpu->stacks[stack];
    cpu->tss.io_map_base = sizeof cpu->tss;
}

struct per_cpu *create_per_cpu(void)
{
    struct per_cpu *cpu = allocate_pages(sizeof *cpu, PAGE_SIZE);
    if (!cpu || !paging_map_in_sandbox(cpu, PAGE_SIZE, address_spaces.nx_mask) ||
        !paging_map_in_sandbox(cpu->call_page, PAGE_SIZE, PTE_WRITABLE | PTE_USER | address_spaces.nx_mask) ||
        !paging_map_in_sandbox(cpu->stacks, sizeof cpu->stacks, PTE_WRITABLE | address_spaces.nx_mask))
        return nullptr;
    fill_descriptors(cpu);
    return cpu;
}

#define VECTOR_CLOBBERS                                                                                                \
    "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",        \
        "xmm12", "xmm13", "xmm14", "xmm15"

void cpu_reset_vector_state(void)
{
    if (shared_state.xcr0)
        __asm__ volatile("xrstor64 (%0)" : : "r"(shared_state.initial_vectors), "a"(-1), "d"(-1) : VECTOR_CLOBBERS);
    else
        __asm__ volatile("fxrstor64 (%0)" : : "r"(shared_state.initial_vectors) : VECTOR_CLOBBERS);
}

struct firmware_cpu_state {
    uint64_t rflags, cr0, cr3, cr4, dr7, xcr0;
    struct descriptor_table_register gdt, idt;
    uint16_t cs, ss, ds, es, fs, gs, tr;
    struct fxsave_area vectors;
    struct msr_journal msrs;
};

static void set_xcr0(uint64_t value)
{
    __asm__ volatile("xsetbv" : : "c"(0), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

static uint64_t get_xcr0(void)
{
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}

void cpu_reset_xcr0(void)
{
    if (shared_state.xcr0 && get_xcr0() != shared_state.xcr0)
        set_xcr0(shared_state.xcr0);
}

/* Accepts and defers every pending interrupt. The iteration limit guards against an interrupt storm. */
static void drain_interrupts(struct per_cpu *cpu)
{
    apic_set_priority(APIC_BLOCK_NONE);
    cpu->draining = true;
    cpu->drained = false;
    for (unsigned i = 0; i < TRAP_VECTORS && !cpu->drained; i++) {
        cpu->drained = true;
        __asm__ volatile("sti; nop; nop; cli" : : : "memory");
    }
    cpu->draining = false;
    apic_set_priority(APIC_BLOCK_ALL);
}

/* Toggles CR4.PGE, because a write to CR3 does not flush global TLB entries. */
static void switch_address_space(uint64_t cr3, uint64_t cr4)
{
    WRITE_REGISTER(cr3, cr3);
    WRITE_REGISTER(cr4, cr4 ^ CR4_PGE);
    WRITE_REGISTER(cr4, cr4);
}

static void load_task_register(struct per_cpu *cpu, uint16_t selector)
{
    cpu->gdt[selector / 8] &= ~TSS_DESCRIPTOR_BUSY;
    __asm__ volatile("ltr %0" : : "r"(selector) : "memory");
}

static void save_firmware_state(struct firmware_cpu_state *state)
{
    __asm__ volatile("pushfq; popq %0; cli" : "=r"(state->rflags) : : "memory");
    __asm__ volatile("sgdt %0; sidt %1; str %2" : "=m"(state->gdt), "=m"(state->idt), "=m"(state->tr));
    __asm__ volatile("mov %%cs, %0; mov %%ss, %1; mov %%ds, %2; mov %%es, %3; mov %%fs, %4; mov %%gs, %5"
                     : "=m"(state->cs), "=m"(state->ss), "=m"(state->ds), "=m"(state->es), "=m"(state->fs),
                       "=m"(state->gs));
    __asm__ volatile("fxsave64 %0" : "=m"(state->vectors));
    state->cr0 = READ_REGISTER(cr0);
    state->cr3 = READ_REGISTER(cr3);
    state->cr4 = READ_REGISTER(cr4);
    state->dr7 = READ_REGISTER(dr7);
    state->msrs.count = 0;
}

/* One call of cpu_run_exclusive. */
struct cpu_run {
    struct per_cpu *cpu;
    enum cpu_run_mode mode;
    void (*work)(void *);
    void *argument;
    size_t acquired_count; /* The layers that remain to be released. */
    struct firmware_cpu_state saved;
};

/* Returns `selector`, or the null selector if loading it would fault. U-Boot leaves FS from its 32-bit GDT. */
static uint16_t sanitize_selector(uint16_t selector)
{
    enum { ACCESS_PRESENT = 0x8000 };
    bool is_readable;
    uint32_t access = 0;
    __asm__ volatile("lar %k2, %1; verr %w2" : "=@ccz"(is_readable), "+&r"(access) : "r"((uint32_t)selector));
    return is_readable && (access & ACCESS_PRESENT) ? selector : 0;
}

/* The private IDT is loaded last and unloaded first, because its handlers depend on the other registers. */
static void load_private_tables(struct cpu_run *run)
{
    struct per_cpu *cpu = run->cpu;
    memcpy(cpu->gdt, (const void *)run->saved.gdt.base, run->saved.gdt.limit + 1U);
    struct descriptor_table_register gdt = { GDT_SIZE - 1, (uint64_t)cpu->gdt };
    struct descriptor_table_register idt = { PAGE_SIZE - 1, (uint64_t)shared_state.idt };
    __asm__ volatile("lgdt %0; mov %1, %%ss" : : "m"(gdt), "r"(SELECTOR_KERNEL_DATA) : "memory");
    load_code_segment(SELECTOR_KERNEL_CODE);
    load_task_register(cpu, SELECTOR_TSS);
    WRITE_REGISTER(dr7, DR7_RESET);
    WRITE_REGISTER(cr0, cpu->cr0);
    switch_address_space(cpu->cr3, cpu->cr4);
    __asm__ volatile("lidt %0" : : "m"(idt) : "memory");
}

static void restore_firmware_tables(struct cpu_run *run)
{
    const struct firmware_cpu_state *state = &run->saved;
    __asm__ volatile("lidt %0; mov %1, %%ss" : : "m"(state->idt), "r"(sanitize_selector(state->ss)) : "memory");
    load_code_segment(state->cs);
    __asm__ volatile("lgdt %0" : : "m"(state->gdt) : "memory");
    WRITE_REGISTER(cr0, state->cr0);
    switch_address_space(state->cr3, state->cr4 & ~CR4_CET);
    WRITE_REGISTER(dr7, state->dr7);
}

static void load_system_msrs(struct cpu_run *run)
{
    static const uint32_t saved_msrs[] = { IA32_FS_BASE, IA32_GS_BASE, IA32_KERNEL_GS_BASE, IA32_LSTAR, IA32_FMASK };
    struct msr_journal *journal = &run->saved.msrs;
    for (size_t i = 0; i < ARRAY_LENGTH(saved_msrs); i++)
        (void)!msr_save_value(journal, saved_msrs[i]);
    uint64_t efer = (run->mode == CPU_RUN_MEASURE ? EFER_SCE : 0) | (address_spaces.nx_mask ? EFER_NXE : 0);
    (void)!msr_save_and_update_bits(journal, IA32_EFER, efer, efer);
    if (run->mode == CPU_RUN_MEASURE)
        (void)!msr_save_and_write(journal, IA32_STAR,
                                  make_bit_field(STAR_SYSCALL_CS, SELECTOR_KERNEL_CODE) |
                                      make_bit_field(STAR_SYSRET_CS, SELECTOR_USER_DATA - 8));
}

static void restore_segments_and_msrs(struct cpu_run *run)
{
    struct firmware_cpu_state *state = &run->saved;
    /* Loading FS and GS overwrites their base MSRs, so the journal is restored afterwards. */
    __asm__ volatile("mov %0, %%ds; mov %1, %%es; mov %2, %%fs; mov %3, %%gs"
                     :
                     : "r"(sanitize_selector(state->ds)), "r"(sanitize_selector(state->es)),
                       "r"(sanitize_selector(state->fs)), "r"(sanitize_selector(state->gs)));
    msr_restore_values(&state->msrs);
    if (state->tr && state->tr < state->gdt.limit)
        load_task_register(run->cpu, state->tr);
}

static void load_vector_state(struct cpu_run *run)
{
    if (shared_state.xcr0) {
        run->saved.xcr0 = get_xcr0();
        set_xcr0(shared_state.xcr0);
    }
    cpu_reset_vector_state();
}

static void restore_vector_state(struct cpu_run *run)
{
    cpu_reset_vector_state();
    if (shared_state.xcr0)
        set_xcr0(run->saved.xcr0);
    __asm__ volatile("fxrstor64 %0" : : "m"(run->saved.vectors) : VECTOR_CLOBBERS);
}

/* CLI is not enough: some cores retire more slowly while an interrupt is pending. */
static void mask_interrupt_sources(struct cpu_run *run)
{
    apic_mask_sources(&run->cpu->apic);
}

static void restore_interrupt_sources(struct cpu_run *run)
{
    struct per_cpu *cpu = run->cpu;
    watchdog_release_source(&cpu->watchdog);
    unsigned timer_vector = apic_restore_state(&cpu->apic);
    if (timer_vector >= FIRST_INTERRUPT_VECTOR)
        cpu->deferred_interrupts[timer_vector / 64] |= BIT(timer_vector % 64);
}

static void enter_user_state(struct cpu_run *run)
{
    drain_interrupts(run->cpu);
    load_user_state(&run->cpu->user);
}

static void leave_user_state(struct cpu_run *run)
{
    if (run->cpu->user.loaded) {
        unload_user_state(&run->cpu->user);
        drain_interrupts(run->cpu); /* The firmware would not acknowledge an interrupt raised by measured code. */
    }
}

/* Acquired in this order and released in reverse. */
static const struct {
    void (*acquire)(struct cpu_run *run), (*release)(struct cpu_run *run);
} state_layers[] = {
    { load_private_tables, restore_firmware_tables }, { load_system_msrs, restore_segments_and_msrs },
    { load_vector_state, restore_vector_state },      { mask_interrupt_sources, restore_interrupt_sources },
    { enter_user_state, leave_user_state },
};

/* The count is decremented first, so a call after a fault continues with the next layer. */
static void release_cpu(void *argument)
{
    struct cpu_run *run = argument;
    while (run->acquired_count)
        state_layers[--run->acquired_count].release(run);
}

static void acquire_and_run(void *argument)
{
    struct cpu_run *run = argument;
    for (; run->acquired_count < ARRAY_LENGTH(state_layers); run->acquired_count++)
        state_layers[run->acquired_count].acquire(run);
    run->work(run->argument);
    release_cpu(run);
}

bool cpu_run_exclusive(struct per_cpu *cpu, enum cpu_run_mode mode, void (*work)(void *), void *argument,
                       struct error *error)
{
    struct cpu_run run = { .cpu = cpu, .mode = mode, .work = work, .argument = argument };
    const struct firmware_cpu_state *state = &run.saved;
    save_firmware_state(&run.saved);
    bool gdt_fits = state->gdt.limit < SELECTOR_KERNEL_CODE;
    if (gdt_fits) {
        uint64_t cr4_clear_mask = CR4_TSD | CR4_UMIP | CR4_SMEP | CR4_SMAP | CR4_PKE | CR4_CET | CR4_PKS | CR4_LASS;
        cpu->cr0 = (state->cr0 & ~(CR0_EM | CR0_TS | CR0_AM)) | CR0_MP | CR0_NE | CR0_WP;
        cpu->cr3 = address_spaces.host_cr3;
        cpu->cr4 = (state->cr4 & ~cr4_clear_mask) | shared_state.cr4_set_mask;
        cpu->call_stack = 0;
        cpu->timeout.ticks = 0;
        cpu->timeout.slack = 0;
        cpu->work_fault.status = CALL_RETURNED;

        /* CR4.CET must be cleared and set at the same call depth, or the shadow stack mismatches. */
        if (state->cr4 & CR4_CET)
            WRITE_REGISTER(cr4, state->cr4 & ~CR4_CET);
        call_unwindable_function(acquire_and_run, &run, &cpu->work_stack);
        while (run.acquired_count)
            call_unwindable_function(release_cpu, &run, &cpu->work_stack);
        if (state->cr4 & CR4_CET)
            WRITE_REGISTER(cr4, state->cr4);
    }
    if (state->rflags & RFLAGS_IF)
        __asm__ volatile("sti");

    if (!gdt_fits)
        return error_set(error, "the firmware's GDT has %u bytes; the limit is 2048", state->gdt.limit + 1U);
    const struct call_result *fault = &cpu->work_fault;
    [[gnu::visibility("hidden")]] extern const uint8_t image_code_start[];
    return fault->status == CALL_RETURNED ||
           error_set(
               error, "%s, vector %u, in pmuboot itself at address 0x%llx (code+0x%llx); last page fault at 0x%llx",
               exception_get_name(fault->vector), fault->vector, (unsigned long long)fault->rip,
               (unsigned long long)(fault->rip - (uint64_t)image_code_start), (unsigned long long)fault->fault_address);
}

void cpu_wait_for_wakeup(void)
{
    struct per_cpu *cpu = get_this_cpu();
    apic_set_priority(APIC_BLOCK_ALL_BUT_WAKE);
    cpu->sleeping = true;
    while (!cpu->woken)
        halt_until_interrupt();
    cpu->sleeping = cpu->woken = false;
}

void cpu_replay_interrupts(struct per_cpu *cpu)
{
    /* Highest vector first, because an EOI applies to the highest vector in service. */
    for (size_t index = ARRAY_LENGTH(cpu->deferred_interrupts); index--;) {
        while (cpu->deferred_interrupts[index]) {
            unsigned bit = 63 - (unsigned)__builtin_clzll(cpu->deferred_interrupts[index]);
            cpu->deferred_interrupts[index] &= ~BIT(bit);
            ((void (*)(void))(uintptr_t)software_interrupt_stubs[index * 64 + bit])();
        }
    }
}
