/* The platform functions that need ring 0, which a Linux process does not have. */
#include "bench/cli/serial_config.h"
#include "bench/platform/platform.h"

bool platform_is_privileged(void)
{
    return false;
}

bool platform_enable_overflow_nmi(void)
{
    return false;
}

uint64_t platform_get_nmi_count(void)
{
    return 0;
}

const char *platform_prepare_watchdog(unsigned, unsigned)
{
    return nullptr;
}

void platform_begin_system_code(void)
{
}

bool platform_end_system_code(struct error *)
{
    return true;
}

bool platform_select_serial_port(const struct serial_config *, struct error *error)
{
    return error_set(error, "'serial' is for the image: a Linux process has no serial port of its own");
}
