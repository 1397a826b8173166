#include "capture/bpf/skips.h"

#include <bpf/bpf.h>

#include "capture/probe.skel.h"

static uint64_t skips_of(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

uint64_t skips_take(struct skips *skips, const struct probe *probe)
{
	/* In this order, a skip that is under way can only make `untaken` too large. */
	uint64_t taken = __atomic_load_n(&probe->skeleton->bss->taken_by_spares, __ATOMIC_ACQUIRE);
	uint64_t of_last_copies = 0, of_first_copies = 0;

	vec_foreach(hook, &probe->hooks) {
		uint64_t of_last = skips_of(hook->last);

		of_last_copies += of_last;
		of_first_copies += hook->first == hook->last ? of_last : skips_of(hook->first);
	}

	uint64_t untaken = of_first_copies - MIN(taken, of_first_copies);
	uint64_t before = MIN(skips->lost, untaken);
	/* The others are on their way to a spare. */
	uint64_t lost = MIN(untaken - before, of_last_copies - skips->of_last_copies);

	*skips = (struct skips){ of_last_copies, before + lost };
	return lost;
}
