/* Which cgroups a task is in. Paths start at the root of the recorder's cgroup namespace. */
#pragma once

#include "capture/bpf/probe/drafts.h"

enum {
	CGROUP_DEPTH = 16
};

uint64_t unified_root, cpu_root;

/* A selected task has a quota, so the recorder attaches on_wakeup() where that is needed. */
bool quota_seen;

static __always_inline bool has_groups(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_task_group);
}

static __always_inline bool has_quotas(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

static __always_inline const struct cgroup *cpu_cgroup_in(const struct css_set *set)
{
	const struct cgroup_subsys_state *state = NULL;

	bpf_probe_read_kernel(&state, sizeof(void *),
	                      (const void *)set + bpf_core_field_offset(struct css_set, subsys) +
	                              bpf_core_enum_value(enum cgroup_subsys_id, cpu_cgrp_id) *
	                                      sizeof(void *));
	return BPF_CORE_READ(state, cgroup);
}

static __always_inline void learn_cgroup_roots(const struct task_struct *recorder)
{
	const struct css_set *roots = BPF_CORE_READ(recorder, nsproxy, cgroup_ns, root_cset);

	unified_root = (uint64_t)BPF_CORE_READ(roots, dfl_cgrp);
	if (has_groups(recorder))
		cpu_root = (uint64_t)cpu_cgroup_in(roots);
}

static __always_inline const struct cgroup *unified_cgroup(const struct task_struct *task)
{
	return BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

/* NULL unless the CPU controller is on a version 1 hierarchy. */
static __always_inline const struct cgroup *separate_cpu_cgroup(const struct task_struct *task)
{
	if (!has_groups(task))
		return NULL;

	const struct cgroup *cgroup = cpu_cgroup_in(BPF_CORE_READ(task, cgroups));
	const struct cgroup *unified = unified_cgroup(task);

	return BPF_CORE_READ(cgroup, root) == BPF_CORE_READ(unified, root) ? NULL : cgroup;
}

/* NULL for a root, which has no name on a path. */
static __always_inline const struct cgroup *parent_cgroup(const struct cgroup *cgroup)
{
	const struct cgroup *parent = BPF_CORE_READ(cgroup, self.parent, cgroup);

	return (uint64_t)cgroup == unified_root || (uint64_t)cgroup == cpu_root ? NULL : parent;
}

static __noinline int add_cgroup(struct texts *texts, const struct cgroup *cgroup)
{
	uint32_t end = ONCE(texts->size) + CGROUP_PATH_SIZE;

	for (int depth = 0; depth < CGROUP_DEPTH; depth++) {
		const struct cgroup *parent = parent_cgroup(cgroup);

		if (!parent || ONCE(texts->size) >= end)
			break;
		/* A name that cannot be read ends the path. */
		if (!add_text(texts, (uint64_t)BPF_CORE_READ(cgroup, kn, name), TEXT_SIZE, false))
			return 0;
		cgroup = parent;
	}
	return add_text(texts, 0, 1, false);
}

static __always_inline void see_quota(void)
{
	if (quota_seen)
		return;
	quota_seen = true;
	nudge_recorder();
}

static __always_inline void look_for_quota(const struct task_struct *task)
{
	if (has_quotas() &&
	    BPF_CORE_READ(task, sched_task_group, cfs_bandwidth.hierarchical_quota) > 0)
		see_quota();
}
