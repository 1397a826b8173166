/* Where the recorder runs, and how urgently. A command that it starts gets neither. */
#pragma once

#include <sched.h>

#include "model/event.h"

struct placement {
	/* Where the process was allowed to run before. */
	cpu_set_t original[CPU_LIMIT / CPU_SETSIZE];
	bool is_raised;
};

/* Moves the calling thread, and so those that it starts, off isolcpus= and nohz_full= CPUs. */
void placement_avoid_isolated(struct placement *placement);

/* Raises its priority, if it may and the user has chosen none. */
void placement_raise(struct placement *placement);

/* Undoes both. */
void placement_restore(const struct placement *placement);
