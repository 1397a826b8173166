/* Attaches the probe's programs to the kernel. */
#pragma once

#include "capture/bpf/kernel_traits.h"
#include "capture/bpf/loader.h"
#include "capture/bpf/skips.h"

/* Before loading: leaves out the programs that the options and the kernel do not need. */
void hooks_choose(struct probe *probe, const struct capture_options *options,
                  const struct kernel_traits *traits);

int hooks_attach(struct probe *probe);

/* Every wakeup on the machine pays for this hook, so it waits until a selected task has a quota. */
int hooks_follow_quotas(struct probe *probe);

struct skip_counts hooks_count_skips(const struct probe *probe);

void hooks_detach(struct probe *probe);
