/* The destination of the platform's records. The default is standard output. */
#pragma once

#include "lib/log/record.h"

struct host_record_sink {
    void (*emit)(void *context, const struct record *record, const char *line,
                 size_t size); /* `line` ends in a newline. */
    void *context;
};

void host_set_record_sink(struct host_record_sink sink);
