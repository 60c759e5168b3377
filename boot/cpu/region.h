/* Region queries for the trap handler. bench/platform/platform.h declares the other region functions. */
#pragma once

#include "bench/platform/platform.h"

bool region_is_readable(uint64_t address, size_t size);

/* Maps the view for code inside the range if `inside`, otherwise the view for code outside it. */
void region_map_range_view(const struct range_views *views, bool inside);
