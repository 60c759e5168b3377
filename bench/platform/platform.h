/* The platform interface, chosen at link time: UEFI in boot/, a Linux process in tools/pmuboot/backends/host/. */
#pragma once

#include "lib/log/record.h"
#include "lib/text/error.h"
#include "pmu/cpu/pmu.h"

/* What measuring code may assume of the CPU that it runs on. Code in bench/ tests these, not the backend's name. */
struct platform_capabilities {
    bool has_ring0;          /* Code can run in ring 0 and access MSRs. */
    bool is_preemptible;     /* An operating system can take the CPU away. */
    bool has_real_timing;    /* Times and timed events are those of silicon, not of an emulator. */
    bool has_hidden_host;    /* A hypervisor on silicon hides the host's SMIs, interrupts and SMT siblings. */
    bool may_silence_events; /* A hypervisor or an emulator can leave an event at 0 without a fault. */
};

/* --- Input and output. Never called while a CPU is acquired. --- */

/* Writes one record to every output. `line` is its encoding, without a line terminator. */
void platform_write_record(const struct record *record, const char *line, size_t length);

/* Prints text that is not part of the log, such as help. `string` ends in a newline. */
void platform_print_string(const char *string);

/* Adds the platform's fields to the machine record: firmware, serial port, Secure Boot. */
void platform_add_machine_fields(struct record *machine);

/* Whether the user has asked to stop the command. Stays true until the next command. */
bool platform_is_cancelled(void);

struct file_contents {
    uint8_t *bytes; /* From malloc, with a NUL after the end. */
    size_t size;
};

/* Fails without reading if the file exceeds `limit` bytes. The error names the file. */
[[nodiscard]] bool platform_read_file(const char *name, size_t limit, struct file_contents *file, struct error *error);

/* --- Time. --- */

struct tsc_calibration {
    uint64_t hz; /* 0 if no timer works. */
    const char *timer;
};

/* Measures the TSC frequency against another timer. */
struct tsc_calibration platform_calibrate_tsc(void);

/* Idles the current CPU for about `microseconds`. */
void platform_sleep(uint64_t microseconds);

/* Access to APERF and MPERF through the operating system, or nullptr if the platform reads MSRs itself. */
const struct os_clock_ops *platform_get_os_clock_ops(void);

/* --- CPUs. --- */

unsigned platform_get_cpu_count(void);
unsigned platform_get_boot_cpu(void);
bool platform_is_cpu_allowed(unsigned cpu); /* False outside the affinity mask. */

struct cpu_topology {
    uint32_t apic_id;
    unsigned package, core, thread; /* Threads with the same package and core are siblings. */
};

struct cpu_topology platform_get_cpu_topology(unsigned cpu);

/* The state of the SMT siblings of an acquired CPU while they have no task. */
enum sibling_state { SIBLING_NONE, SIBLING_PARKED, SIBLING_BUSY, SIBLING_UNKNOWN };
enum sibling_state platform_get_sibling_state(unsigned cpu);

/* Acquires `cpu`, runs `callback` on it, then restores and releases it. While it is acquired, interrupts are disabled,
 * the guarded calls of pmu/cpu/cpu.h work, and regions are mapped. `callback` must not allocate or perform I/O. An
 * exception in `callback` aborts it and is returned as the error. */
[[nodiscard]] bool platform_run_on_cpu(unsigned cpu, void (*callback)(void *), void *argument, struct error *error);

struct cpu_task {
    unsigned cpu;
    void (*work)(void *);
    void *argument;
    volatile bool done; /* Polled by other tasks. Set when `work` returns or is aborted. */
};

/* As platform_run_on_cpu, for several CPUs concurrently. Only tasks[0] may run user code. */
[[nodiscard]] bool platform_run_on_cpus(struct cpu_task *tasks, size_t count, struct error *error);

/* Whether platform_run_on_cpus accepts more than one task. May start the other CPUs. */
bool platform_can_run_in_parallel(void);

/* Finds a source that can enforce `timeout_ms` on `cpu`, and returns its name. Returns nullptr if there is none, or if
 * the operating system enforces timeouts. Call before user code with a timeout runs. */
const char *platform_prepare_watchdog(unsigned cpu, unsigned timeout_ms);

/* Whether code can run in ring 0. */
bool platform_is_privileged(void);

/* On the acquired CPU: delivers counter overflow interrupts as NMIs until the CPU is released. A delivery can mask the
 * interrupt, so call this again after each. Fails without a programmable local APIC. */
[[nodiscard]] bool platform_enable_overflow_nmi(void);

/* The number of NMIs that the acquired CPU has received. */
uint64_t platform_get_nmi_count(void);

/* On the acquired CPU: calls pmu_probe_units with this platform's core unit. */
void platform_probe_pmu(const struct cpu_identity *cpu, struct pmu *pmu);

/* --- Memory for measured code. --- */

enum { CACHE_LINE = 64 };

#define SMALL_PAGE (4 * KIB)
#define LARGE_PAGE (2 * MIB)

enum region_access { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE }; /* All but ACCESS_NONE are readable. */

struct memory_region {
    uint8_t *bytes;   /* pmuboot's mapping, which is always writable. */
    uint64_t address; /* The measured code's mapping, with unmapped guard pages on both sides. */
    size_t size;
    size_t page_size;
};

/* A region's address is a multiple of this value, so an aligned offset in it is an aligned address. */
static inline uint64_t region_get_alignment(size_t size)
{
    return MIN(BIT(63 - __builtin_clzll(size)), GIB);
}

/* Physically contiguous in the image, zeroed, and with ACCESS_WRITE. `size` is rounded up to whole pages. */
[[nodiscard]] bool platform_map_region(struct memory_region *region, size_t size, size_t page_size,
                                       struct error *error);
void platform_protect_region(const struct memory_region *region, size_t offset, size_t size, enum region_access access);
/* Zeroes the pages that measured code has written in a writable region. */
void platform_clear_region(const struct memory_region *region);
void platform_unmap_region(struct memory_region *region); /* Does nothing to a zeroed region. */

[[nodiscard]] static inline bool region_map_preferring_large_pages(struct memory_region *region, size_t size,
                                                                   struct error *error)
{
    return platform_map_region(region, size, LARGE_PAGE, error) || platform_map_region(region, size, SMALL_PAGE, error);
}

/* --- Running measured code on the acquired CPU. --- */

/* A code range that runs in ring 3 while the remaining code runs in ring 0. Each side sees the other's bytes as int3.
 * The remaining code runs from `region`; the range runs from `inside`, a copy mapped over the region's first pages. */
struct range_views {
    uint64_t start, end;
    size_t view_count;
    struct {
        const struct memory_region *region;
        struct memory_region inside;
    } views[2];
};

struct call_request {
    uint64_t entry;         /* In a region. The code may change any register, but must return with RSP restored. */
    unsigned ring;          /* 0 or 3. */
    uint64_t timeout_ticks; /* 0 for none. */

    /* These require ring 0. */
    bool forbid_rdpmc;               /* In ring 3: CR4.PCE is clear. */
    unsigned trace_steps;            /* Single-steps up to this many instructions, then ends as if timed out. */
    const struct range_views *views; /* Or nullptr. */

    bool is_repeatable_user_code; /* Its first call may be intercepted to find system register writes. */
    bool trace_deferred;    /* The code sets the trap flag itself; trace_steps then also works without privilege. */
    bool measures_cpu_time; /* Fills in cpu_ticks, at the cost of two system calls. */
};

enum call_status {
    CALL_RETURNED,
    CALL_FAULTED,
    CALL_TIMED_OUT,
    CALL_NO_WATCHDOG, /* Not run: nothing on this machine could enforce the timeout. */
    CALL_REJECTED,    /* Stopped before a write to a system register that could not be undone. */
};

struct call_result {
    enum call_status status;
    bool disturbed; /* An NMI arrived, instructions were intercepted, or Linux preempted the thread. */
    unsigned vector;
    uint64_t error_code;
    uint64_t rip;                 /* The address at which the code stopped. */
    uint64_t fault_address;       /* The address of a page fault. */
    uint64_t previous_rip;        /* When traced: the address of the previous instruction. */
    uint64_t range_entry_count;   /* Entries into the range of range_views. */
    uint64_t last_transition_rip; /* The last entry into or exit from that range. */
    uint64_t path_hash;           /* Of the distances between the traced instructions. */
    unsigned step_count;          /* Single-step traps taken. */
    uint64_t cpu_ticks;           /* With measures_cpu_time: the thread's CPU time in TSC ticks. */
    const char *rejection_reason; /* With CALL_REJECTED: the reason, valid until the next call. */
};

/* For each single-step trap. Returns whether `step_limit` is reached. */
static inline bool record_trace_step(struct call_result *result, uint64_t instruction, unsigned step_limit)
{
    if (result->step_count)
        result->path_hash = result->path_hash * 1000003 + instruction - result->rip;
    result->previous_rip = result->rip;
    result->rip = instruction;
    return ++result->step_count == step_limit;
}

/* The code can write to regions alone. It starts with every vector register zero, and with the floating-point
 * controls of a Linux process: MXCSR 0x1f80 and x87 control word 0x37f. */
struct call_result platform_call_code(const struct call_request *call);

/* Between these two calls, ring-0 code may write MSRs and system registers. Its MSR and debug register values are
 * loaded while its CPU is acquired, and the original values otherwise. To find the writes, the first call of each piece
 * of code has its privileged instructions intercepted, and is reported as disturbed. platform_end_system_code fails if
 * an MSR could not be restored, and does nothing without a preceding begin. */
void platform_begin_system_code(void);
[[nodiscard]] bool platform_end_system_code(struct error *error);
