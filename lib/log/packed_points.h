/* A `points` record holds consecutive `point` records of one series, in a sixth of their bytes. Each field that varies
 * is a list with one item for each point, separated by commas, and empty where that point lacks the field. */
#pragma once

#include "lib/log/record.h"

enum { PACKED_POINTS_MAX = 24, PACKED_LIST_COUNT = 5 };

/* Starts as zeros. */
struct point_packer {
    size_t count;
    char lists[PACKED_LIST_COUNT][RECORD_STRING_MAX + 1];
};

/* Takes up to PACKED_POINTS_MAX points. */
void point_packer_add(struct point_packer *packer, const struct record *point);

/* Builds `points`, with the constant fields of `last_point`, and empties the packer. */
void point_packer_finish(struct point_packer *packer, const struct record *last_point, struct record *points);

/* Builds the point at `index`. Fails past the last one, and if an item is malformed. */
[[nodiscard]] bool unpack_point(const struct record *points, size_t index, struct record *point);
