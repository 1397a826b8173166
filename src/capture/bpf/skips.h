/* Counts the events for which the kernel ran no copy of a hook. See probe/spares.h. */
#pragma once

#include "capture/bpf/loader.h"

struct skips {
	/* The kernel's count for the programs that have no spare behind them. */
	uint64_t of_last_copies;
	uint64_t lost;
};

/* The events that have been lost since the last call. */
uint64_t skips_take(struct skips *skips, const struct probe *probe);
