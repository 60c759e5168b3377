/* Resolves a serial_config to a device. */
#pragma once

#include "bench/cli/serial_config.h"
#include "boot/console/terminals.h"

struct serial_device {
    const char *source;                /* The discovery method, for the log; nullptr if there is no port. */
    struct uart uart;                  /* If its address is 0, output goes through terminal.serial_io. */
    struct firmware_terminal terminal; /* The firmware's terminal on this port, if any. */
    bool firmware_reads;               /* The firmware may read the UART, so polling it would split the input. */
    bool is_con_out;                   /* ConOut writes to the UART, although the firmware exposes no terminal on it. */
    bool is_raw;                       /* Carries no tables or escape sequences. */
    uint32_t baud, clock;              /* For uart_open_port. */
    EFI_PCI_IO_PROTOCOL *pci_device;   /* Set if pmuboot enabled its address decoding. */
    UINT64 pci_decode_attributes;
};

/* SERIAL_AUTO and SERIAL_OFF never fail. Call serial_release_device after a success. */
[[nodiscard]] bool serial_find_device(const struct serial_config *config, struct serial_device *port,
                                      struct error *error);
void serial_release_device(struct serial_device *port);

enum { SERIAL_NAME_SIZE = 32 };

/* Returns a name such as "io:0x3f8", "firmware" or "none". */
const char *serial_format_name(const struct serial_device *port, char name[SERIAL_NAME_SIZE]);
