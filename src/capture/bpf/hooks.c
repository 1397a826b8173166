#include "capture/bpf/hooks.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "capture/probe.skel.h"

/* x86 has tracepoints of its own for the interrupts that no driver handles. */
static const char *const hard_interrupts[] = {
	"irq_handler",          "local_timer", "reschedule",       "call_function",
	"call_function_single", "irq_work",    "x86_platform_ipi", "thermal_apic",
};

/* A hook's spares follow it in the object. */
static void list_hooks(struct probe *probe)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, probe->skeleton->obj)
	{
		const char *name = bpf_program__name(program);

		if (strncmp(name, "on_", strlen("on_")) != 0 || !bpf_program__autoload(program))
			continue;
		if (!strstr(name, "_spare"))
			vec_push(&probe->hooks, (struct hook){ program, program });
		else if (probe->skeleton->rodata->settings.has_preemptible_hooks)
			vec_last(&probe->hooks)->last = program;
		else
			bpf_program__set_autoload(program, false);
	}
}

void hooks_choose(struct probe *probe, const struct capture_options *options,
                  const struct kernel_traits *traits)
{
	const typeof(probe->skeleton->progs) *programs = &probe->skeleton->progs;

	bpf_program__set_autoattach(programs->take_census, false);
	bpf_program__set_autoattach(programs->on_wakeup, false);
	bpf_program__set_autoload(programs->on_wakeup, traits->throttles_at_wakeup);
	bpf_program__set_autoload(programs->on_hardirq_entry, options->irqs);
	bpf_program__set_autoload(programs->on_hardirq_exit, options->irqs);
	bpf_program__set_autoload(programs->on_softirq_entry, options->irqs);
	bpf_program__set_autoload(programs->on_softirq_exit, options->irqs);
	bpf_program__set_autoload(programs->on_cpu_idle, options->power);
	bpf_program__set_autoload(programs->on_cpu_frequency, options->power);
	list_hooks(probe);
}

static int attach(struct probe *probe, const struct bpf_program *program, const char *tracepoint)
{
	if (!bpf_program__autoload(program))
		return 0;

	struct bpf_link *link = bpf_program__attach_raw_tracepoint(program, tracepoint);

	if (!link)
		return fail(errno, "cannot attach to the tracepoint %s: %m", tracepoint);
	vec_push(&probe->links, link);
	return 0;
}

/* The exit first: an entry without its exit would last until the next one. */
static int attach_pair(struct probe *probe, const struct bpf_program *entry,
                       const struct bpf_program *exit, const char *name)
{
	TRY(attach(probe, exit, label_printf("%s_exit", name).text));
	return attach(probe, entry, label_printf("%s_entry", name).text);
}

int hooks_attach(struct probe *probe)
{
	const typeof(probe->skeleton->progs) *programs = &probe->skeleton->progs;

	probe->census = bpf_program__attach_iter(programs->take_census, NULL);
	if (!probe->census || probe_bpf__attach(probe->skeleton) < 0)
		return fail(errno, "cannot attach the probe: %m");
	for (size_t i = 0; i < COUNT_OF(hard_interrupts); i++) {
		int result = attach_pair(probe, programs->on_hardirq_entry,
		                         programs->on_hardirq_exit, hard_interrupts[i]);

		if (result != -ENOENT)
			TRY(result);
	}
	TRY(attach_pair(probe, programs->on_softirq_entry, programs->on_softirq_exit, "softirq"));
	TRY(attach(probe, programs->on_cpu_idle, "cpu_idle"));
	return attach(probe, programs->on_cpu_frequency, "cpu_frequency");
}

int hooks_follow_quotas(struct probe *probe)
{
	struct probe_bpf *skeleton = probe->skeleton;

	if (!skeleton->bss->quota_seen || skeleton->links.on_wakeup ||
	    !bpf_program__autoload(skeleton->progs.on_wakeup))
		return 0;
	skeleton->links.on_wakeup = bpf_program__attach(skeleton->progs.on_wakeup);
	return skeleton->links.on_wakeup
	               ? 0
	               : fail(errno, "cannot attach to the tracepoint sched_wakeup: %m");
}

static uint64_t skips_of(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

/* In this order of reading, a skip that is under way can only make `untaken` too large. */
struct skip_counts hooks_count_skips(const struct probe *probe)
{
	uint64_t taken = __atomic_load_n(&probe->skeleton->bss->taken_by_spares, __ATOMIC_ACQUIRE);
	uint64_t of_last_copies = 0, of_first_copies = 0;

	vec_foreach(hook, &probe->hooks) {
		uint64_t of_last = skips_of(hook->last);

		of_last_copies += of_last;
		of_first_copies += hook->first == hook->last ? of_last : skips_of(hook->first);
	}
	return (struct skip_counts){ of_first_copies - MIN(taken, of_first_copies),
		                     of_last_copies };
}

/* The kernel waits for a grace period if a tracepoint's first program goes before the others. */
static void detach_backwards(const struct bpf_object_skeleton *skeleton)
{
	for (int i = skeleton->prog_cnt; i--;) {
		bpf_link__destroy(*skeleton->progs[i].link);
		*skeleton->progs[i].link = NULL;
	}
}

void hooks_detach(struct probe *probe)
{
	vec_foreach(link, &probe->links)
		bpf_link__destroy(*link);
	vec_free(&probe->links);
	if (probe->skeleton)
		detach_backwards(probe->skeleton->skeleton);
}
