#include "bench/engine/engine_state.h"

#include <stdlib.h>

static void free_engine_state(struct engine_state *state)
{
    workspace_free(&state->workspace);
    free(state);
}

struct engine_state *engine_get_state(struct session *session)
{
    if (!session->engine)
        session->engine = calloc(1, sizeof *session->engine + platform_get_cpu_count() * sizeof *session->engine->cpus);
    session->free_engine = free_engine_state;
    return session->engine;
}
