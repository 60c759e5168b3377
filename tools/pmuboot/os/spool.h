/* Unlinked temporary files, for output that must wait for the end of the log. An I/O error exits with STATUS_USAGE. */
#pragma once

#include <stdio.h>

enum { SPOOL_BUFFER_SIZE = 64 * 1024 }; /* The stdio buffer size for a spool that receives a whole log. */

FILE *spool_open(void);
void spool_rewind(FILE *spool);

/* Appends the contents of `spool` to `output`, and empties `spool`. */
void spool_drain(FILE *spool, FILE *output);
