/* Counts the events for which the kernel ran no copy of a hook. See probe/spares.h. */
#pragma once

#include <stdint.h>

/* The probe's counters. The kernel counts a skip whether or not another copy takes the event. */
struct skip_counts {
	/* Skips of first copies that no spare has taken. Some may still be on their way to one. */
	uint64_t untaken;
	uint64_t of_last_copies;
};

struct skips {
	uint64_t of_last_copies;
	/* The untaken events that have been declared lost, and those that surely are. */
	uint64_t declared, settled;
};

/* What was skipped before does not count. */
struct skips skips_begin(struct skip_counts counts);

/* The events that have been lost since the last call. In doubt it says too many. */
uint64_t skips_take(struct skips *skips, struct skip_counts counts);
