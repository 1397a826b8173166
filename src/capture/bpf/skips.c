#include "capture/bpf/skips.h"

#include "base/memory.h"

struct skips skips_begin(struct skip_counts counts)
{
	return (struct skips){ counts.of_last_copies, counts.untaken, counts.untaken };
}

uint64_t skips_take(struct skips *skips, struct skip_counts counts)
{
	/* An event is lost only once its last copy has been skipped too. */
	uint64_t suspects = counts.of_last_copies - skips->of_last_copies;
	uint64_t lost = MIN(suspects, counts.untaken - MIN(skips->settled, counts.untaken));

	skips->of_last_copies = counts.of_last_copies;
	skips->declared = MIN(skips->declared + lost, counts.untaken);
	/* Not sooner: an event that a spare takes after all would then hide a lost one. */
	if (!suspects)
		skips->settled = skips->declared;
	return lost;
}
