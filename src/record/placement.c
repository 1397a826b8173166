#include "record/placement.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/memory.h"

enum {
	SET_SIZE = CPU_LIMIT / 8
};

/* Stalls come with crowded CPUs, where an equal share is too little. This weighs as nine tasks. */
enum {
	RECORDER_NICE = -10
};

/* The file holds a list such as "2,4-7", or "(null)", or is missing. */
static void remove_listed(cpu_set_t *set, const char *path)
{
	FILE *file = fopen(path, "re");
	AUTO_FREE char *list = NULL;
	size_t size = 0;

	if (!file)
		return;
	for (char *at = getline(&list, &size, file) > 0 ? list : ""; isdigit((unsigned char)*at);
	     at += *at == ',') {
		unsigned long cpu = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu;

		for (; cpu <= last && cpu < CPU_LIMIT; cpu++)
			CPU_CLR_S(cpu, SET_SIZE, set);
	}
	fclose(file);
}

static bool move_within(struct placement allowed)
{
	remove_listed(allowed.original, "/sys/devices/system/cpu/isolated");
	remove_listed(allowed.original, "/sys/devices/system/cpu/nohz_full");
	return sched_setaffinity(0, SET_SIZE, allowed.original) == 0;
}

void placement_avoid_isolated(struct placement *placement)
{
	struct placement anywhere;

	memset(&anywhere, 0xff, sizeof(anywhere));
	sched_getaffinity(0, SET_SIZE, placement->original);
	if (!move_within(*placement) && !move_within(anywhere))
		notice("the recorder runs on an isolated CPU, for its cpuset allows no other");
}

void placement_raise(struct placement *placement)
{
	placement->is_raised = getpriority(PRIO_PROCESS, 0) == 0 &&
	                       setpriority(PRIO_PROCESS, 0, RECORDER_NICE) == 0;
}

void placement_restore(const struct placement *placement)
{
	if (placement->is_raised)
		setpriority(PRIO_PROCESS, 0, 0);
	sched_setaffinity(0, SET_SIZE, placement->original);
}
