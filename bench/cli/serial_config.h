/* The configuration of the serial port that carries the log. */
#pragma once

#include "bench/cli/command.h"

#define SERIAL_NAMED_PORTS "auto|off|firmware|pci|com1|com2|com3|com4" /* In the order of enum serial_kind. */

enum serial_kind { SERIAL_AUTO, SERIAL_OFF, SERIAL_FIRMWARE, SERIAL_PCI, SERIAL_COM, SERIAL_IO, SERIAL_MEMORY };

struct serial_config {
    enum serial_kind kind;
    unsigned stride;      /* Bytes between registers in memory. */
    uint64_t address;     /* For SERIAL_COM, an index from 0. */
    uint32_t baud, clock; /* 0 if not given. */
    bool is_raw;          /* Records without tables or escape sequences. */
};

struct serial_plan_scan {
    bool found; /* The plan has a valid `serial` line; `config` is from the first. */
    bool has_other_commands;
    struct serial_config config;
};

/* Parses a `serial` command. With `restricted` (Secure Boot), rejects a port that is given by its address. */
[[nodiscard]] bool parse_serial_config(const struct invocation *invocation, bool restricted,
                                       struct serial_config *config, struct error *error);

/* Finds the `serial` line before the plan runs, so that the port receives the first record too. */
struct serial_plan_scan serial_scan_plan(const char *plan, size_t size, bool restricted);

/* Implemented by the platform. After a failure, the previous port stays selected. */
bool platform_select_serial_port(const struct serial_config *config, struct error *error);
