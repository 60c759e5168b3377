/* Events outside the core PMU, which are read with RDMSR: see struct msr_event. */
#pragma once

#include "pmu/events/evlist.h"

enum { MSR_EVENT_NAME_COUNT = 4 };
extern const char *const msr_event_names[MSR_EVENT_NAME_COUNT];

/* `name` is in msr_event_names, or is an MSR in nanoBench's syntax ("msr_611"). `l3_encoding` is the table entry of
 * an AMD L3 event, or nullptr. */
enum lookup_result lookup_msr_event(const struct evlist *evlist, const char *name,
                                    const struct event_encoding *l3_encoding, struct parsed_metric *parsed,
                                    struct error *error);

/* Parses "msr_ADDRESS=VALUE" and an optional trailing dot, and advances *cursor. */
[[nodiscard]] bool parse_msr_write(const char **cursor, uint32_t *address, uint64_t *value);

/* Attaches the MSR writes that begin a line of a nanoBench MSR config. `writes` must outlive `parsed`. */
[[nodiscard]] bool msr_event_add_writes(struct parsed_metric *parsed, const char *writes, struct error *error);
