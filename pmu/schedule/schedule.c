#include "pmu/schedule/schedule.h"

#include <stdlib.h>

#include "pmu/schedule/event_set.h"

bool schedule_events(struct event_schedule *schedule, struct evlist *evlist, struct error *error)
{
    struct event_groups groups = {};
    *schedule = (struct event_schedule){};
    if (build_event_groups(&groups, evlist) && pack_event_groups(&groups, evlist))
        schedule->passes = malloc(groups.count * sizeof *schedule->passes);
    while (schedule->passes && schedule->pass_count < groups.count &&
           assign_events(evlist, &groups.sets[schedule->pass_count], &schedule->passes[schedule->pass_count]))
        schedule->pass_count++;
    free(groups.sets);
    return schedule->passes || error_set(error, "out of memory for the schedule");
}

void free_event_schedule(struct event_schedule *schedule)
{
    free(schedule->passes);
    *schedule = (struct event_schedule){};
}
