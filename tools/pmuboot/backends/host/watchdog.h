/* The call timeout of the thread that opened the watchdog. Most calls reuse the running timer. */
#pragma once

#include <signal.h>

#include "lib/text/error.h"

#define WATCHDOG_SIGNAL SIGALRM

[[nodiscard]] bool host_watchdog_open(struct error *error);
void host_watchdog_close(void);

/* WATCHDOG_SIGNAL arrives between `ticks` and 9/8 `ticks` from now. A value of 0 disables it. */
void host_watchdog_set_timeout(uint64_t ticks);

/* For the signal handler. If the thread has used less CPU time than the timeout, extends it and returns false. */
bool host_watchdog_has_expired(void);
