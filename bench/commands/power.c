/* The commands that end a boot. The platform performs session->next_action after the plan's `end` record. */
#include "bench/cli/command.h"
#include "bench/session/session.h"

#define SHUTDOWN_COMMAND(id, action, description)                                                                      \
    static bool execute_##id(struct session *session, const struct invocation *, struct error *)                       \
    {                                                                                                                  \
        session->next_action = action;                                                                                 \
        return true;                                                                                                   \
    }                                                                                                                  \
    COMMAND(id##_command, .name = #id, .summary = (description), .example = #id, .run = execute_##id)

SHUTDOWN_COMMAND(poweroff, SESSION_POWER_OFF, "End the plan and switch the machine off");
SHUTDOWN_COMMAND(reboot, SESSION_REBOOT, "End the plan and restart the machine");
SHUTDOWN_COMMAND(exit, SESSION_EXIT, "End the plan and return to the firmware");
