#include "capture/bpf/kernel_traits.h"

#include <bpf/btf.h>
#include <errno.h>
#include <string.h>

#include "base/error.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* The bits of the preempt count moved when it began to count the disabling of interrupts. */
enum {
	HARDIRQ_MASK_OLD = 0x000f0000,
	HARDIRQ_MASK_NEW = 0x0f000000
};

static const struct btf_type *find(const struct btf *btf, const char *name, unsigned kind)
{
	int id = btf__find_by_name_kind(btf, name, kind);

	return id > 0 ? btf__type_by_id(btf, id) : NULL;
}

/* In bytes, looking into anonymous members too. Negative if there is none. */
static int64_t member_offset(const struct btf *btf, const struct btf_type *type, const char *name)
{
	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *member_name = btf__name_by_offset(btf, member->name_off);
		int64_t inner = strcmp(member_name, name) ? -1 : 0;

		if (!*member_name)
			inner = member_offset(btf, btf__type_by_id(btf, member->type), name);
		if (inner >= 0)
			return btf_member_bit_offset(type, i) / 8 + inner;
	}
	return -1;
}

static int64_t field_offset(const struct btf *btf, const char *type, const char *name)
{
	return member_offset(btf, find(btf, type, BTF_KIND_STRUCT), name);
}

static int64_t per_cpu_offset(const struct btf *btf, const struct btf_type *section,
                              const char *name)
{
	for (int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *entry = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, entry->type);

		if (!strcmp(btf__name_by_offset(btf, variable->name_off), name))
			return entry->offset;
	}
	return -1;
}

static bool locate_preempt_count(const struct btf *btf, const struct btf_type *per_cpu,
                                 int64_t *from_run_queue)
{
#ifdef __x86_64__
	int64_t run_queue = per_cpu_offset(btf, per_cpu, "runqueues");
	int64_t count = per_cpu_offset(btf, per_cpu, "__preempt_count");
	int64_t hot = count < 0 ? per_cpu_offset(btf, per_cpu, "pcpu_hot") : -1;

	if (hot >= 0)
		count = hot + field_offset(btf, "pcpu_hot", "preempt_count");
	*from_run_queue = count - run_queue;
	return run_queue >= 0 && count >= 0 && field_offset(btf, "cfs_rq", "rq") >= 0;
#else
	(void)per_cpu;
	*from_run_queue = 0;
	return field_offset(btf, "thread_info", "preempt_count") >= 0;
#endif
}

/* A tracepoint's function type has one parameter more than the tracepoint has arguments. */
static int tracepoint_arguments(const struct btf *btf, const char *type_name)
{
	const struct btf_type *name = find(btf, type_name, BTF_KIND_TYPEDEF);

	if (!name)
		return 0;
	return btf_vlen(btf__type_by_id(btf, btf__type_by_id(btf, name->type)->type)) - 1;
}

/* An SRCU guards them. Until 6.13 they had another, with its own callback, and no preemption. */
static bool has_preemptible_hooks(const struct btf *btf, const struct btf_type *per_cpu)
{
	return per_cpu_offset(btf, per_cpu, "tracepoint_srcu_srcu_data") >= 0 &&
	       !find(btf, "srcu_free_old_probes", BTF_KIND_FUNC) &&
	       find(btf, "bpf_preempt_disable", BTF_KIND_FUNC);
}

int read_kernel_traits(struct probe_settings *settings, struct kernel_traits *traits)
{
	struct btf *btf = btf__parse_raw(KERNEL_BTF);

	if (!btf)
		return fail(
			errno,
			"cannot read the kernel's BTF type information at " KERNEL_BTF
			": %m; boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, with /sys mounted");

	const struct btf_type *per_cpu = find(btf, ".data..percpu", BTF_KIND_DATASEC);
	bool new_layout = per_cpu_offset(btf, per_cpu, "local_interrupt_disable_state") >= 0;

	if (locate_preempt_count(btf, per_cpu, &settings->preempt_count_offset))
		settings->hardirq_mask = new_layout ? HARDIRQ_MASK_NEW : HARDIRQ_MASK_OLD;
	settings->switch_has_state = tracepoint_arguments(btf, "btf_trace_sched_switch") >= 4;
	settings->has_direct_reads = find(btf, "bpf_rdonly_cast", BTF_KIND_FUNC) != NULL;
	settings->has_preemptible_hooks = has_preemptible_hooks(btf, per_cpu);
	traits->throttles_at_wakeup = field_offset(btf, "cfs_rq", "throttle_count") >= 0 &&
	                              field_offset(btf, "task_struct", "throttled") < 0;
	btf__free(btf);
	return 0;
}
