/* Finds the running tasks that the user means, and has the probe select them. */
#pragma once

#include "capture/bpf/loader.h"

/* Fails for a pid or tid that does not exist. */
int select_running_tasks(struct probe *probe, const struct capture_options *options);

/* Selects the processes that match a name, a cgroup or a user by now. A census must follow. */
int select_missed_processes(struct probe *probe, const struct capture_options *options);
