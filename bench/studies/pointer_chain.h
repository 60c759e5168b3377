/* A circular linked list in a buffer, for pointer chasing. */
#pragma once

#include "bench/studies/study.h"

enum { CHASE_LOADS = 16 /* Per iteration of code_chase. */ };

/* With this stride each node is in its own page, and the nodes spread over all cache sets. */
#define PAGE_AND_LINE(page_size) ((page_size) + CACHE_LINE)

enum chain_order { CHAIN_ASCENDING, CHAIN_SHUFFLED };

/* Links `count` nodes, `stride` bytes apart, and sets kernel->size and kernel->stride. */
void build_pointer_chain(const struct memory_region *buffer, uint64_t count, uint64_t stride, enum chain_order order,
                         struct sweep_kernel *kernel);

extern const struct machine_code code_chase;         /* Body: follows RAX. */
extern const struct machine_code code_chase_resume;  /* Setup: resumes where the last sample stopped. */
extern const struct machine_code code_chase_warm_up; /* One-time setup: walks the chain to warm the caches. */
extern const struct machine_code code_chase_flush;   /* Setup: flushes all nodes; RAX and RBX are count/2 apart. */
