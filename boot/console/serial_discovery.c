#include "boot/console/serial_discovery.h"

#include <stdio.h>

#include "boot/uefi/memory_map.h"
#include "lib/formats/acpi.h"
#include "lib/formats/host_clock_protocol.h"

enum { DEFAULT_BAUD = 115200, UART_REGISTERS = 8 };

static const uint16_t com_addresses[] = { 0x3f8, 0x2f8, 0x3e8, 0x2e8 };

/* Initializes `port` if a UART is present at `address`. */
static bool probe_uart(struct serial_device *port, const char *source, bool is_mmio, uint64_t address, unsigned stride)
{
    struct uart uart = { .address = address, .is_mmio = is_mmio, .stride = stride };
    if (!address || (is_mmio && !memory_map_is_device(address, UART_REGISTERS * stride)) || !uart_is_present(&uart))
        return false;
    *port = (struct serial_device){ .source = source, .uart = uart };
    struct firmware_terminal_list terminals = find_firmware_terminals();
    for (size_t i = 0; i < terminals.count && !port->terminal.serial_io; i++) {
        enum terminal_match match = terminal_match_uart(&terminals.items[i], &uart);
        port->firmware_reads |= match != TERMINAL_ON_OTHER_PORT;
        if (match == TERMINAL_ON_UART)
            port->terminal = terminals.items[i];
    }
    if (!terminals.count)
        port->firmware_reads = port->is_con_out = is_con_out_on_uart(&uart);
    /* Keeps the firmware's settings, because it knows the UART clock and the peer's baud rate. */
    port->baud = (port->firmware_reads || is_mmio) && uart_is_configured(&uart) ? 0 : DEFAULT_BAUD;
    return true;
}

static bool is_firmware_console(const struct serial_device *port)
{
    return port->terminal.serial_io || port->is_con_out;
}

static bool find_spcr_port(struct serial_device *port)
{
    size_t length;
    const void *table = firmware_find_acpi_table("SPCR", &length);
    struct acpi_console console;
    if (!table || !acpi_read_spcr(table, length, &console) ||
        !probe_uart(port, "spcr", console.is_mmio, console.address, console.stride))
        return false;
    port->clock = console.clock;
    if (port->baud && console.baud)
        port->baud = console.baud;
    else if (uart_is_configured(&port->uart))
        port->baud = 0;
    return true;
}

static bool find_legacy_port(struct serial_device *port, bool console_only)
{
    for (size_t i = 0; i < ARRAY_LENGTH(com_addresses); i++)
        if (probe_uart(port, console_only ? "console" : "legacy", false, com_addresses[i], 1) &&
            (!console_only || is_firmware_console(port)))
            return true;
    return false;
}

struct pci_header {
    uint32_t vendor_device_id;
    uint16_t command, status;
    uint8_t revision, interface;
    uint16_t class;
    uint32_t cache_line_to_bist, bar[2];
};

enum { PCI_COMMAND_IO = 1, PCI_COMMAND_MEMORY = 2, BAR_IO = 1, BAR_64_BIT = 4 };
enum { CLASS_SERIAL = 0x0700, INTERFACE_16550 = 2, INTERFACE_16950 = 6 };

static bool probe_pci_device(struct serial_device *port, EFI_PCI_IO_PROTOCOL *device, bool console_only)
{
    struct pci_header header;
    if (device->Pci.Read(device, EfiPciIoWidthUint32, 0, sizeof header / sizeof(uint32_t), &header) != EFI_SUCCESS ||
        header.class != CLASS_SERIAL || header.interface < INTERFACE_16550 || header.interface > INTERFACE_16950)
        return false;
    bool is_mmio = !(header.bar[0] & BAR_IO);
    uint64_t address = header.bar[0] & (is_mmio ? BITS(31, 4) : BITS(15, 2));
    if (is_mmio && header.bar[0] & BAR_64_BIT)
        address |= (uint64_t)header.bar[1] << 32;

    UINT64 decode_attributes = is_mmio ? EFI_PCI_IO_ATTRIBUTE_MEMORY : EFI_PCI_IO_ATTRIBUTE_IO;
    bool decode_disabled = !(header.command & (is_mmio ? PCI_COMMAND_MEMORY : PCI_COMMAND_IO));
    if (decode_disabled && (console_only || device->Attributes(device, EfiPciIoAttributeOperationEnable,
                                                               decode_attributes, nullptr) != EFI_SUCCESS))
        return false;
    const char *source = console_only ? "console" : "pci";
    bool found = probe_uart(port, source, is_mmio, address, 1) ||
                 (is_mmio && probe_uart(port, source, true, address, sizeof(uint32_t)));
    port->pci_device = decode_disabled ? device : nullptr;
    port->pci_decode_attributes = decode_attributes;
    if (!found)
        serial_release_device(port);
    return found && (!console_only || is_firmware_console(port));
}

static bool find_pci_port(struct serial_device *port, bool console_only)
{
    EFI_GUID pci_io = EFI_PCI_IO_PROTOCOL_GUID;
    struct firmware_handles devices = firmware_find_handles(pci_io);
    bool found = false;
    for (size_t i = 0; i < devices.count && !found; i++)
        found = probe_pci_device(port, firmware_get_protocol(devices.items[i], pci_io), console_only);
    firmware_free_handles(devices);
    return found;
}

static bool find_firmware_driver(struct serial_device *port)
{
    struct firmware_terminal_list terminals = find_firmware_terminals();
    *port = (struct serial_device){ .source = "firmware", .terminal = terminals.items[0], .firmware_reads = true };
    return terminals.count > 0;
}

/* Prefers direct access to the UART of the firmware's console, which is many times faster than its driver. */
static bool find_default_port(struct serial_device *port)
{
    return find_spcr_port(port) || find_legacy_port(port, true) || find_pci_port(port, true) ||
           find_firmware_driver(port) || find_legacy_port(port, false) || find_pci_port(port, false);
}

static bool find_requested_port(const struct serial_config *config, struct serial_device *port, struct error *error)
{
    switch (config->kind) {
    case SERIAL_AUTO:
    case SERIAL_OFF:
        if (config->kind == SERIAL_OFF || !find_default_port(port))
            *port = (struct serial_device){};
        return true;
    case SERIAL_FIRMWARE:
        return find_firmware_driver(port) || error_set(error, "the firmware has no console on a serial port");
    case SERIAL_PCI:
        return find_pci_port(port, false) || error_set(error, "no PCI device has a 16550 UART");
    case SERIAL_COM:
        return probe_uart(port, "chosen", false, com_addresses[config->address], 1) ||
               error_set(error, "no UART detected at COM%u: is it enabled in setup?", (unsigned)config->address + 1);
    default:
        return probe_uart(port, "chosen", config->kind == SERIAL_MEMORY, config->address, config->stride) ||
               error_set(error, "no UART detected at 0x%llx", (unsigned long long)config->address);
    }
}

bool serial_find_device(const struct serial_config *config, struct serial_device *port, struct error *error)
{
    *port = (struct serial_device){};
    if (!find_requested_port(config, port, error))
        return false;
    port->baud = config->baud ? config->baud : port->baud;
    port->clock = config->clock ? config->clock : port->clock;
    /* The table marks a guest of the Linux command, which formats the records itself. */
    port->is_raw = config->is_raw || firmware_find_acpi_table(HOST_CLOCK_ACPI_SIGNATURE, &(size_t){});
    return true;
}

void serial_release_device(struct serial_device *port)
{
    if (port->pci_device)
        port->pci_device->Attributes(port->pci_device, EfiPciIoAttributeOperationDisable, port->pci_decode_attributes,
                                     nullptr);
    port->pci_device = nullptr;
}

const char *serial_format_name(const struct serial_device *port, char name[SERIAL_NAME_SIZE])
{
    static const char *const memory_spaces[] = { [1] = "mmio", [2] = "mmio16", [4] = "mmio32" };
    if (!port->uart.address)
        return port->source ? port->source : "none";
    (void)snprintf(name, SERIAL_NAME_SIZE, "%s:0x%llx", port->uart.is_mmio ? memory_spaces[port->uart.stride] : "io",
                   (unsigned long long)port->uart.address);
    return name;
}
