/* Most versions of the plugin interface can observe an instruction, but not emulate it or raise a fault. A modular
 * QEMU, as distributions build it, also exports the internal functions that can. Debian ships headers for neither, so
 * both are declared here and resolved with dlsym. All version differences are in this file. */
#include "tools/sim/qemu.h"

#include "tools/sim/support.h"

#include <dlfcn.h>
#include <string.h>

#define EXPORTED [[gnu::visibility("default")]]

/* Versions of the plugin interface: 1 in QEMU 7.2, 4 in 10.0, 7 in 11.1. */
enum { SYNCS_REGISTERS = 2, COPIES_BYTES = 3, HOOKS_TAKE_DATA = 7 };

enum { CB_NO_REGS, CB_R_REGS, MEM_RW = 3 };
enum { EXCEPTION_GP = 13, CPU_OBJECT_SEARCH = 64 << 10 };

#define APIC_WINDOW 0xFEE00000

struct sim_qemu_info {
    const char *target;
    int min_version, version;
    bool system_emulation;
    int vcpus, max_vcpus;
};

#define REQUIRED(X)                                                                                                    \
    X(void, qemu_plugin_register_vcpu_tb_trans_cb, uint64_t, void (*)(void *, void *), void *)                         \
    X(void, qemu_plugin_register_flush_cb, uint64_t, void (*)(void), void *)                                           \
    X(void, qemu_plugin_register_atexit_cb, uint64_t, void (*)(void), void *)                                          \
    X(void, qemu_plugin_register_vcpu_tb_exec_cb, void *, sim_qemu_callback *, int, void *)                            \
    X(void, qemu_plugin_register_vcpu_insn_exec_cb, void *, sim_qemu_callback *, int, void *)                          \
    X(void, qemu_plugin_register_vcpu_mem_cb, void *, sim_qemu_memory_callback *, int, int, void *)                    \
    X(bool, qemu_plugin_mem_is_store, uint32_t)                                                                        \
    X(size_t, qemu_plugin_tb_n_insns, void *)                                                                          \
    X(void *, qemu_plugin_tb_get_insn, void *, size_t)                                                                 \
    X(size_t, qemu_plugin_insn_size, void *)                                                                           \
    X(void *, qemu_plugin_insn_data, void *, void *, size_t)                                                           \
    X(void *, qemu_get_cpu, int)                                                                                       \
    X(int, x86_cpu_gdb_write_register, void *, void *, int)                                                            \
    X(bool, cpu_restore_state, void *, uintptr_t)                                                                      \
    X(void, cpu_loop_exit_noexc, void *)                                                                               \
    X(void, raise_exception_err_ra, void *, int, int, uintptr_t)                                                       \
    X(void, cpu_x86_cpuid, void *, uint32_t, uint32_t, uint32_t *, uint32_t *, uint32_t *, uint32_t *)                 \
    X(void, async_run_on_cpu, void *, void (*)(void *, void *), void *)                                                \
    X(void, cpu_interrupt, void *, int)                                                                                \
    X(int, cpu_memory_rw_debug, void *, uint64_t, void *, size_t, bool)                                                \
    X(uint32_t, x86_ldl_phys, void *, uint64_t)                                                                        \
    X(void, x86_stl_phys, void *, uint64_t, uint32_t)                                                                  \
    X(void *, cpu_get_current_apic, void)                                                                              \
    X(int64_t, cpu_get_ticks, void)

/* QEMU 7.2 has no x2APIC. Versions that have queue_tb_flush also pass the APIC to apic_msr_read and apic_msr_write. */
#define OPTIONAL(X)                                                                                                    \
    X(void, tb_flush, void *)                                                                                          \
    X(void, queue_tb_flush, void *)                                                                                    \
    X(bool, is_x2apic_mode, void *)                                                                                    \
    X(int, apic_msr_read, uintptr_t, uintptr_t, uintptr_t)                                                             \
    X(int, apic_msr_write, uintptr_t, uintptr_t, uintptr_t)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
static struct {
    REQUIRED(DECLARE)
    OPTIONAL(DECLARE)
} qemu;

static int interface_version;
static size_t registers_offset, state_offset;

/* QEMU reads this before it calls the plugin, and rejects a version outside its supported range. */
EXPORTED int qemu_plugin_version = 1;
EXPORTED int qemu_plugin_install(uint64_t id, const struct sim_qemu_info *info, int count, char **arguments);

[[gnu::constructor]] static void select_plugin_version(void)
{
    struct sim_qemu_release {
        int64_t major, minor;
    } **(*query)(void *);
    *(void **)&query = dlsym(RTLD_DEFAULT, "qmp_query_version");
    const struct sim_qemu_release *release = query ? *query(nullptr) : nullptr;
    if (release && release->major >= 9)
        qemu_plugin_version = release->major * 100 + release->minor >= 1101 ? HOOKS_TAKE_DATA : SYNCS_REGISTERS;
}

static bool resolve_symbols(char *message)
{
#define LOOK_UP(result, name, ...) *(void **)&qemu.name = dlsym(RTLD_DEFAULT, #name);
#define MISSING(result, name, ...) !qemu.name ? #name:
    REQUIRED(LOOK_UP)
    OPTIONAL(LOOK_UP)
    const char *missing = REQUIRED(MISSING) !qemu.tb_flush && !qemu.queue_tb_flush ? "tb_flush" : nullptr;
    return !missing || sim_set_error(message,
                                     "this QEMU does not export %s. The simulator needs a build with --enable-modules, "
                                     "such as Debian's, of version 7.2 or later",
                                     missing);
}

static void dispatch_translation(void *first, void *second)
{
    sim_handle_translation(interface_version >= HOOKS_TAKE_DATA ? first : second);
}

int qemu_plugin_install(uint64_t id, const struct sim_qemu_info *info, int count, char **arguments)
{
    char message[SIM_MESSAGE_SIZE] = "the simulator runs in qemu-system-x86_64 only";
    interface_version = info->version;
    bool has_hotplug = info->system_emulation && info->vcpus != info->max_vcpus;
    if (has_hotplug)
        strcpy(message, "the simulator has no CPU hot-plug: leave maxcpus out of -smp");
    if (has_hotplug || !info->system_emulation || strcmp(info->target, "x86_64") != 0 || !resolve_symbols(message) ||
        !sim_plugin_install((unsigned)info->vcpus, count, arguments, message)) {
        sim_print_error("%s", message);
        return 1;
    }
    qemu.qemu_plugin_register_vcpu_tb_trans_cb(id, dispatch_translation, nullptr);
    qemu.qemu_plugin_register_flush_cb(id, sim_handle_flush, nullptr);
    qemu.qemu_plugin_register_atexit_cb(id, sim_handle_exit, nullptr);
    return 0;
}

static bool is_reset_state(const struct sim_x86_state *state)
{
    return state->eip == 0xFFF0 && state->cs.selector == 0xF000 && state->cs.base == 0xFFFF0000 &&
           state->idt.limit == 0xFFFF && state->cr[0] == 0x60000010 && !(state->hflags & (HFLAGS_CPL | HFLAGS_CS64));
}

/* Locates RAX in the CPU object by writing a marker to it. A valid reset state must follow 16 or 32 registers later. */
static void find_state_layout(char *object)
{
    uint64_t marker = 0x5EED1E55;
    qemu.x86_cpu_gdb_write_register(object, &marker, 0);
    for (size_t offset = 0; offset < CPU_OBJECT_SEARCH; offset += sizeof marker) {
        uint64_t *registers = (uint64_t *)(object + offset);
        if (*registers != marker)
            continue;
        *registers = 0;
        for (size_t count = 16; count <= 32; count += 16) {
            registers_offset = offset;
            state_offset = offset + count * sizeof *registers;
            if (is_reset_state((struct sim_x86_state *)(object + state_offset)))
                return;
        }
        break;
    }
    sim_print_error("unsupported QEMU version: the layout of CPUX86State is unknown");
    _Exit(1);
}

void sim_qemu_attach(struct sim_vcpu *vcpu, unsigned index)
{
    char *object = qemu.qemu_get_cpu((int)index);
    if (!state_offset)
        find_state_layout(object);
    *vcpu = (struct sim_vcpu){ object, (uint64_t *)(object + registers_offset),
                               (struct sim_x86_state *)(object + state_offset) };
}

unsigned sim_qemu_get_current_vcpu(void)
{
    static thread_local void **current, *last;
    static thread_local unsigned index;
    if (!current)
        current = dlsym(RTLD_DEFAULT, "current_cpu");
    if (*current != last)
        for (index = 0, last = *current; qemu.qemu_get_cpu((int)index) != last;)
            index++;
    return index;
}

size_t sim_qemu_get_block_length(struct qemu_plugin_tb *block)
{
    return qemu.qemu_plugin_tb_n_insns(block);
}

struct qemu_plugin_insn *sim_qemu_get_instruction(struct qemu_plugin_tb *block, size_t index, uint8_t bytes[16],
                                                  size_t *length)
{
    void *instruction = qemu.qemu_plugin_tb_get_insn(block, index);
    size_t size = qemu.qemu_plugin_insn_size(instruction);
    *length = size < 16 ? size : 16;
    const void *source = qemu.qemu_plugin_insn_data(instruction, bytes, *length);
    if (interface_version < COPIES_BYTES && *length)
        memcpy(bytes, source, *length);
    return instruction;
}

void sim_qemu_hook_block(struct qemu_plugin_tb *block, sim_qemu_callback *callback, void *data)
{
    qemu.qemu_plugin_register_vcpu_tb_exec_cb(block, callback, CB_NO_REGS, data);
}

void sim_qemu_hook_instruction(struct qemu_plugin_insn *instruction, sim_qemu_callback *callback, void *data,
                               bool reads_registers)
{
    qemu.qemu_plugin_register_vcpu_insn_exec_cb(instruction, callback, reads_registers ? CB_R_REGS : CB_NO_REGS, data);
}

void sim_qemu_hook_access(struct qemu_plugin_insn *instruction, sim_qemu_memory_callback *callback)
{
    qemu.qemu_plugin_register_vcpu_mem_cb(instruction, callback, CB_NO_REGS, MEM_RW, nullptr);
}

bool sim_qemu_is_store(uint32_t kind)
{
    return qemu.qemu_plugin_mem_is_store(kind);
}

bool sim_qemu_syncs_registers(void)
{
    return interface_version >= SYNCS_REGISTERS;
}

void sim_qemu_skip_instruction(struct sim_vcpu *vcpu, uintptr_t host_pc, unsigned length)
{
    qemu.cpu_restore_state(vcpu->object, host_pc);
    vcpu->state->eip += length;
    qemu.cpu_loop_exit_noexc(vcpu->object);
    abort();
}

void sim_qemu_raise_gp(struct sim_vcpu *vcpu, uintptr_t host_pc)
{
    qemu.raise_exception_err_ra(vcpu->registers, EXCEPTION_GP, 0, host_pc);
    abort();
}

static void flush_translation_cache(void *object, void *)
{
    (qemu.queue_tb_flush ? qemu.queue_tb_flush : qemu.tb_flush)(object);
}

/* Deferred, because with one vCPU QEMU 10.0 flushes at once, the running block included. */
void sim_qemu_flush_translations(struct sim_vcpu *vcpu)
{
    sim_qemu_defer_work(vcpu, flush_translation_cache, nullptr);
}

void sim_qemu_defer_work(struct sim_vcpu *vcpu, void (*work)(void *object, void *data), void *data)
{
    qemu.async_run_on_cpu(vcpu->object, work, data);
}

void sim_qemu_raise_interrupt(struct sim_vcpu *vcpu, enum sim_qemu_interrupt interrupt)
{
    qemu.cpu_interrupt(vcpu->object, (int)interrupt);
}

/* False if the APIC is not in x2APIC mode. */
static bool access_x2apic(int (*access)(uintptr_t, uintptr_t, uintptr_t), unsigned offset, uintptr_t argument)
{
    void *apic = qemu.cpu_get_current_apic();
    if (!qemu.is_x2apic_mode || !qemu.is_x2apic_mode(apic))
        return false;
    if (qemu.queue_tb_flush)
        access((uintptr_t)apic, offset >> 4, argument);
    else
        access(offset >> 4, argument, 0);
    return true;
}

uint32_t sim_qemu_read_apic(struct sim_vcpu *vcpu, unsigned offset)
{
    uint64_t value = 0;
    if (access_x2apic(qemu.apic_msr_read, offset, (uintptr_t)&value))
        return (uint32_t)value;
    return qemu.x86_ldl_phys(vcpu->object, APIC_WINDOW + offset);
}

void sim_qemu_write_apic(struct sim_vcpu *vcpu, unsigned offset, uint32_t value)
{
    if (!access_x2apic(qemu.apic_msr_write, offset, value))
        qemu.x86_stl_phys(vcpu->object, APIC_WINDOW + offset, value);
}

bool sim_qemu_read_virtual(struct sim_vcpu *vcpu, uint64_t address, void *bytes, size_t size)
{
    return qemu.cpu_memory_rw_debug(vcpu->object, address, bytes, size, false) == 0;
}

uint64_t sim_qemu_read_physical(struct sim_vcpu *vcpu, uint64_t address)
{
    return qemu.x86_ldl_phys(vcpu->object, address) | (uint64_t)qemu.x86_ldl_phys(vcpu->object, address + 4) << 32;
}

struct sim_leaf sim_qemu_execute_cpuid(void *vcpu, uint32_t leaf, uint32_t subleaf)
{
    struct sim_leaf result;
    qemu.cpu_x86_cpuid(((struct sim_vcpu *)vcpu)->registers, leaf, subleaf, &result.eax, &result.ebx, &result.ecx,
                       &result.edx);
    return result;
}

uint64_t sim_qemu_read_ticks(void)
{
    return (uint64_t)qemu.cpu_get_ticks();
}
