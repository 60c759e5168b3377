/* The exit statuses of every command. If several apply, the highest is used. */
#pragma once

enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_INCOMPLETE };
