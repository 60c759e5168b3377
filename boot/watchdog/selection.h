/* The order of the watchdog sources, and platform_prepare_watchdog. */
#pragma once

/* Reads the ACPI tables and accesses no device. `stage_callback` runs before the first test of a source. */
void watchdog_find_sources(void (*stage_callback)(const char *stage));
