/* The log's serial port. Without a port these functions do nothing. */
#pragma once

#include "boot/console/serial_discovery.h"

bool serial_is_selected(const struct serial_config *config);

/* After a failure, the previous port stays selected. */
[[nodiscard]] bool serial_select_port(const struct serial_config *config, struct error *error);
void serial_close_port(void);

void serial_write_bytes(const char *bytes, size_t size);

/* Converts LF to CR LF. */
void serial_write_string(const char *string, size_t length);
void serial_drain_output(void);

const struct serial_device *serial_get_device(void);

void serial_add_record_fields(struct record *record);
