/* The record that opens every log. */
#pragma once

#include "bench/session/session.h"

[[nodiscard]] bool log_machine_record(struct session *session, const struct core *core, struct error *error);
