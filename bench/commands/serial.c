#include "bench/cli/serial_config.h"
#include "bench/session/session.h"

static bool validate_serial(const struct invocation *invocation, struct error *error)
{
    return parse_serial_config(invocation, false, &(struct serial_config){}, error);
}

static bool execute_serial(struct session *session, const struct invocation *invocation, struct error *error)
{
    struct serial_config config;
    return parse_serial_config(invocation, session->restricted, &config, error) &&
           platform_select_serial_port(&config, error);
}

COMMAND(serial_command, .name = "serial", .operands = "PORT", .operand_count_min = 1, .operand_count_max = 1,
        .summary = "Choose the serial port that carries the log",
        .example = "serial com2 --baud 57600\nserial mmio32:0xfe032000\nserial off", .validate = validate_serial,
        .run = execute_serial);
