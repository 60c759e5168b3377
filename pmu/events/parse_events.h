/* Parsers for one event in perf's, nanoBench's or libpfc's syntax. They neither allocate nor check that the PMU can
 * count the event: see validate.h. */
#pragma once

#include "pmu/events/encode.h"
#include "pmu/events/modifiers.h"

enum { EVENT_SPEC_SIZE = 512 };

/* Parses one list item in any syntax, with its modifiers. `label` receives the item's custom name, or "". */
[[nodiscard]] bool parse_event(const struct evlist *evlist, const char *spec, struct parsed_metric *parsed,
                               char label[EVENT_SPEC_SIZE], struct error *error);

/* Looks up a table event, also under another tool's name for an offcore event. Returns nullptr if not found. */
const struct event_encoding *find_event_encoding(const struct evlist *evlist, const char *name);

/* Splits "NAME:MODIFIERS" in place, and leaves the table's spelling of libpfm4's "EVENT:UMASK" (`is_libpfm`) or of
 * Intel's "OFFCORE_RESPONSE:request=R:response=S" in `spec`. */
[[nodiscard]] bool split_event_name(const struct evlist *evlist, char *spec, const char **modifiers, bool *is_libpfm,
                                    struct error *error);

/* Sets a field of the event select, or the value of an extra MSR, by the name of its term in perf. */
[[nodiscard]] bool perf_set_term(const struct evlist *evlist, const char *key, uint64_t value, struct raw_event *raw,
                                 struct error *error);

/* perf's "rNNNN" or "r0xNNNN". */
[[nodiscard]] bool perf_parse_raw_config(const char *spec, uint64_t *config);

/* Parses the terms between the slashes of perf's "cpu/.../", "msr/.../" or "power/.../". Modifies `terms`. */
[[nodiscard]] bool perf_parse_terms(const struct evlist *evlist, const char *pmu, char *terms,
                                    struct parsed_metric *parsed, char label[EVENT_SPEC_SIZE], struct error *error);

/* Fails if `spec` has the shape of nanoBench's "EVT.UMASK[.MODIFIER]..." and is invalid on every CPU. */
[[nodiscard]] bool nanobench_check_syntax(const char *spec, struct error *error);

/* Reports the first error of a config file that does not depend on the CPU. */
[[nodiscard]] bool nanobench_check_config_file(const char *path, const char *contents, size_t size,
                                               struct error *error);

/* nanoBench's "EVT.UMASK[.MODIFIER]...". `name` is the rest of its line, and may supply a missing MSR value. */
enum lookup_result nanobench_parse_event(const struct evlist *evlist, const char *spec, const char *name,
                                         struct hw_event *event, struct error *error);

/* libpfc's "[*]EVENT.UMASK[>=N|<N]". Without `allow_decimal`, EVENT and UMASK must be names or begin with 0x. */
enum lookup_result libpfc_parse_event(const struct evlist *evlist, const char *spec, bool allow_decimal,
                                      struct hw_event *event, struct error *error);

/* Parses an argument of pfcParseCfg, including ":auk". Without modifiers, the event counts in every ring. */
[[nodiscard]] bool libpfc_parse_config(const struct evlist *evlist, const char *spec, struct hw_event *event,
                                       struct error *error);

/* Decimal, hexadecimal after 0x, or octal after 0. */
[[nodiscard]] bool parse_c_integer(const char *spec, uint64_t *value);

/* Copies `length` characters of `spec`, trimming whitespace and converting Unicode spaces to ASCII.
 * Fails if they do not fit. */
[[nodiscard]] bool copy_event_string(char copy[EVENT_SPEC_SIZE], const char *spec, size_t length, struct error *error);

/* Terminates `spec` at its first `separator` and returns the remainder, or nullptr if there is no separator. */
char *split_at_separator(char *spec, char separator);

/* Sets a field of the event select by its name in perf. */
[[nodiscard]] bool set_config_field(const struct evlist *evlist, const char *name, uint64_t value, uint64_t *config,
                                    struct error *error);
