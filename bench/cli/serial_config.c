#include "bench/cli/serial_config.h"

#include <string.h>

#include "bench/cli/plan.h"
#include "lib/text/number.h"

OPTION(serial_baud_option, .name = "baud", .commands = "serial", .kind = OPTION_NUMBER, .value_syntax = "N", .min = 300,
       .max = 4000000, .help = "The speed; by default the firmware's, or 115200");
OPTION(serial_clock_option, .name = "clock", .commands = "serial", .kind = OPTION_NUMBER, .value_syntax = "HZ",
       .min = 4800, .max = UINT32_MAX, .help = "The UART's input clock, if it is not the PC's 1843200 Hz");
OPTION(serial_raw_option, .name = "raw", .commands = "serial", .kind = OPTION_FLAG,
       .help = "Send plain records, without tables or escape sequences");

static bool parse_port(const char *port, struct serial_config *config, struct error *error)
{
    enum { UART_REGISTER_COUNT = 8 };
    static const struct {
        const char *prefix;
        enum serial_kind kind;
        unsigned stride, address_bits;
    } address_spaces[] = { { "io:", SERIAL_IO, 1, 16 },
                           { "mmio:", SERIAL_MEMORY, 1, 47 },
                           { "mmio16:", SERIAL_MEMORY, 2, 47 },
                           { "mmio32:", SERIAL_MEMORY, 4, 47 } };

    int index = string_find_token(SERIAL_NAMED_PORTS, port);
    if (index >= 0) {
        config->kind = (enum serial_kind)MIN(index, SERIAL_COM);
        config->address = (uint64_t)index - config->kind;
        return true;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(address_spaces); i++) {
        if (!string_has_prefix(port, address_spaces[i].prefix))
            continue;
        config->kind = address_spaces[i].kind;
        config->stride = address_spaces[i].stride;
        return (number_parse_u64(port + strlen(address_spaces[i].prefix), &config->address) && config->address &&
                config->address % UART_REGISTER_COUNT == 0 && config->address < BIT(address_spaces[i].address_bits)) ||
               error_set(error,
                         "'%.80s' is not a valid UART address: expected one such as io:0x2f8 or mmio32:0xfe032000",
                         port);
    }
    return error_set(error, "'serial' takes " SERIAL_NAMED_PORTS ", io:ADDRESS or mmio[16|32]:ADDRESS, not '%.80s'",
                     port);
}

bool parse_serial_config(const struct invocation *invocation, bool restricted, struct serial_config *config,
                         struct error *error)
{
    *config = (struct serial_config){ .baud = (uint32_t)option_get_number(invocation, &serial_baud_option, 0),
                                      .clock = (uint32_t)option_get_number(invocation, &serial_clock_option, 0),
                                      .is_raw = option_is_given(invocation, &serial_raw_option) };
    if (!parse_port(invocation->operands[0], config, error))
        return false;
    if (config->kind == SERIAL_FIRMWARE && (config->baud || config->clock))
        return error_set(error, "the speed of the firmware's port is set in the firmware's setup");
    /* Writes to an arbitrary address would bypass Secure Boot. */
    if (restricted && (config->kind == SERIAL_IO || config->kind == SERIAL_MEMORY))
        return error_set(error, "Secure Boot is on: only a plan embedded before signing may give a port's address");
    return true;
}

struct serial_plan_scan serial_scan_plan(const char *plan, size_t size, bool restricted)
{
    struct serial_plan_scan scan = {};
    struct error ignored; /* A line's error is logged when the line is executed. */
    struct plan_reader reader;
    if (!plan_open(&reader, plan, size, &ignored))
        return scan;
    while (line_reader_read_line(&reader.line)) {
        struct token_list tokens;
        if (!plan_split_line(reader.line.text, reader.line.length, &tokens, &ignored))
            continue;
        const struct command *command = tokens.count ? command_find(tokens.items[0]) : nullptr;
        bool is_serial = command && strcmp(command->name, "serial") == 0;
        scan.has_other_commands |= command && !is_serial;
        struct invocation invocation;
        if (is_serial && !scan.found && invocation_parse(&invocation, tokens.items, tokens.count, &ignored)) {
            scan.found = parse_serial_config(&invocation, restricted, &scan.config, &ignored);
            invocation_free(&invocation);
        }
        free_token_list(&tokens);
    }
    plan_close(&reader);
    return scan;
}
