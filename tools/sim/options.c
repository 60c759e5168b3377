#include "tools/sim/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum sim_option_kind { KIND_STRING, KIND_NUMBER, KIND_RATIO, KIND_SWITCH, KIND_SET, KIND_BYTES };

#define SIM_DEFECT_CHOICE(constant, name) name " "
#define OFFSET_OF(member)                 offsetof(struct sim_options, member)

static const struct sim_option {
    const char *name;
    enum sim_option_kind kind;
    size_t offset;
    const char *choices; /* SWITCH: off, then on. SET: one for each bit. A space follows each. */
    uint64_t min, max;
} option_table[] = {
    { "pmu", KIND_STRING, .offset = OFFSET_OF(pmu_model) },
    { "cpuid", KIND_STRING, .offset = OFFSET_OF(cpuid_path) },
    { "cpuid-cpu", KIND_NUMBER, OFFSET_OF(cpuid_cpu), .max = UINT32_MAX },
    { "events", KIND_SWITCH, OFFSET_OF(any_event), .choices = "modelled any " },
    { "msrs", KIND_SWITCH, OFFSET_OF(pmu_faults), .choices = "work fault " },
    { "aux", KIND_SWITCH, OFFSET_OF(aux_faults), .choices = "work fault " },
    { "l3", KIND_SWITCH, OFFSET_OF(l3_hidden), .choices = "shown hidden " },
    { "hwp", KIND_SWITCH, OFFSET_OF(hwp), .choices = "off on " },
    { "pstates", KIND_SWITCH, OFFSET_OF(pstates_out_of_band), .choices = "in-band out-of-band " },
    { "avx512", KIND_SWITCH, OFFSET_OF(avx512_count_only), .choices = "absent count-only " },
    { "throttled", KIND_SWITCH, OFFSET_OF(throttled), .choices = "off on " },
    { "hypervisor", KIND_SWITCH, OFFSET_OF(hypervisor_hidden), .choices = "shown hidden " },
    { "defect", KIND_SET, OFFSET_OF(defects), .choices = SIM_DEFECTS(SIM_DEFECT_CHOICE) },
    { "defect-counter", KIND_NUMBER, OFFSET_OF(defect_counter), .max = 15 },
    { "locked", KIND_SET, OFFSET_OF(locks), .choices = "turbo pstate prefetch " },
    { "firmware", KIND_NUMBER, OFFSET_OF(firmware_counters), .max = UINT64_MAX },
    { "scale", KIND_NUMBER, OFFSET_OF(scale), .min = 1, .max = FLAG(32) },
    { "width", KIND_NUMBER, OFFSET_OF(width), .min = 8, .max = 63 },
    { "smi-every", KIND_NUMBER, OFFSET_OF(smi_every), .min = 100, .max = INT64_MAX },
    { "nmi-every", KIND_NUMBER, OFFSET_OF(nmi_every), .min = 100, .max = INT64_MAX },
    { "aperf-ratio", KIND_RATIO, OFFSET_OF(aperf_ratio), .max = 16 },
    { "read-jitter", KIND_NUMBER, OFFSET_OF(read_jitter), .max = 1000000000 },
    { "base-mhz", KIND_NUMBER, OFFSET_OF(base_mhz), .min = 800, .max = 6000 },
    { "watts", KIND_NUMBER, OFFSET_OF(watts), .max = 100000000 },
    { "tsc-step", KIND_RATIO, OFFSET_OF(tsc_step), .min = 1, .max = 4096 },
    { "ref-step", KIND_RATIO, OFFSET_OF(reference_step), .min = 1, .max = 4096 },
    { "skid", KIND_NUMBER, OFFSET_OF(skid), .max = 100000000 },
    { "interrupt-overcount", KIND_NUMBER, OFFSET_OF(interrupt_overcount), .max = 1000 },
    { "frontend-stall", KIND_NUMBER, OFFSET_OF(frontend_stall), .max = 100 },
    { "host-counters", KIND_NUMBER, OFFSET_OF(host_counters), .max = 64 },
    { "sibling-busy", KIND_NUMBER, OFFSET_OF(sibling_span), .min = 1, .max = INT64_MAX },
    { "stats", KIND_STRING, .offset = OFFSET_OF(stats_path) },
    { "watch", KIND_BYTES, .offset = OFFSET_OF(watch) },
};

/* Returns the index in `choices` of the first `length` characters of `choice`, or -1. */
static int find_choice(const char *choices, const char *choice, size_t length)
{
    for (int index = 0; *choices; index++, choices = strchr(choices, ' ') + 1)
        if (strcspn(choices, " ") == length && strncasecmp(choices, choice, length) == 0)
            return index;
    return -1;
}

/* Parses CHOICE+CHOICE..., and CHOICE@CPU if `cpu_sets` is not nullptr. */
static bool parse_set(const char *choices, const char *value, uint64_t *set, uint64_t *cpu_sets)
{
    do {
        size_t length = strcspn(value, cpu_sets ? "+@" : "+");
        int index = find_choice(choices, value, length);
        uint64_t *target = set;
        value += length;
        if (cpu_sets && *value == '@') {
            char *end;
            unsigned long cpu = strtoul(++value, &end, 10);
            if (!isdigit((unsigned char)*value) || cpu >= SIM_DEFECT_CPUS || (*end && *end != '+'))
                return false;
            target = &cpu_sets[cpu];
            value = end;
        }
        if (index < 0)
            return false;
        *target |= FLAG(index);
    } while (*value++);
    return true;
}

static bool parse_number(const struct sim_option *option, const char *value, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*value) && !*end && !errno && *number >= option->min && *number <= option->max;
}

static bool parse_hex_bytes(const char *value, struct sim_options *options)
{
    size_t digits = strlen(value);
    if (digits % 2 || digits > 2 * sizeof options->watch || strspn(value, "0123456789abcdefABCDEF") != digits)
        return false;
    for (options->watch_length = 0; *value; value += 2)
        options->watch[options->watch_length++] = (uint8_t)strtoul((char[]){ value[0], value[1], 0 }, nullptr, 16);
    return true;
}

static bool parse_value(struct sim_options *options, const struct sim_option *option, const char *value, char *message)
{
    void *member = (char *)options + option->offset;
    switch (option->kind) {
    case KIND_STRING:
        *(const char **)member = value;
        return true;
    case KIND_NUMBER:
        return parse_number(option, value, member) ||
               sim_set_error(message, "%s=%s: expected a number from %" PRIu64 " to %" PRIu64, option->name, value,
                             option->min, option->max);
    case KIND_RATIO: {
        char *end;
        double ratio = *(double *)member = strtod(value, &end);
        double minimum = option->min ? (double)option->min : 1 / (double)option->max;
        return (!*end && ratio >= minimum && ratio <= (double)option->max) ||
               sim_set_error(message, "%s=%s: expected a ratio from %g to %" PRIu64 ", such as 1.5", option->name,
                             value, minimum, option->max);
    }
    case KIND_BYTES:
        return parse_hex_bytes(value, options) ||
               sim_set_error(message, "%s=%s: expected the bytes of one instruction in hexadecimal", option->name,
                             value);
    case KIND_SWITCH: {
        int index = find_choice(option->choices, value, strlen(value));
        *(bool *)member = index == 1;
        if (index >= 0)
            return true;
        break;
    }
    case KIND_SET:
        if (parse_set(option->choices, value, member,
                      option->offset == OFFSET_OF(defects) ? options->cpu_defects : nullptr))
            return true;
        break;
    }
    return sim_set_error(message, "%s=%s: the choices are %s", option->name, value, option->choices);
}

static bool parse_argument(struct sim_options *options, const char *argument, char *message)
{
    size_t length = strcspn(argument, "=");
    for (const struct sim_option *option = option_table; option < option_table + COUNT_OF(option_table); option++) {
        if (strlen(option->name) != length || strncmp(option->name, argument, length) != 0)
            continue;
        if (!argument[length] || !argument[length + 1])
            return sim_set_error(message, "%s needs a value", option->name);
        return parse_value(options, option, argument + length + 1, message);
    }
    int used = snprintf(message, SIM_MESSAGE_SIZE, "unknown argument '%.80s': the keys are", argument);
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        used += snprintf(message + used, (size_t)(SIM_MESSAGE_SIZE - used), " %s", option_table[i].name);
    return false;
}

bool sim_options_parse(struct sim_options *options, int count, char *const *arguments, char *message)
{
    *options = (struct sim_options){ .cpuid_cpu = UINT64_MAX,
                                     .defect_counter = 1,
                                     .scale = 1,
                                     .watts = 40,
                                     .aperf_ratio = 1,
                                     .tsc_step = 1,
                                     .reference_step = 1,
                                     .host_counters = UINT64_MAX };
    for (int i = 0; i < count; i++)
        if (!parse_argument(options, arguments[i], message))
            return false;
    if (options->pmu_model && options->cpuid_path)
        return sim_set_error(message, "pmu and cpuid both choose the CPU: they are mutually exclusive");
    if (options->watch_length && !options->stats_path)
        return sim_set_error(message, "watch needs stats=FILE, to which its count is written");
    return true;
}
