/*
 * Since Linux 7.0 a task can be preempted in a hook that runs with interrupts on. Until it runs
 * again, the kernel skips that program on that CPU. So such a hook has two spare copies behind it
 * on its tracepoint, and the first copy that runs does the work.
 */
#pragma once

#include "capture/bpf/probe/notes.h"

enum {
	TASKS_BETWEEN_COPIES = 1024
};

enum copy {
	COPY_FIRST,
	COPY_SPARE,
	COPY_LAST_SPARE
};

/* The event that a copy has taken on. By task, for a task can change CPUs between two copies. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, TASKS_BETWEEN_COPIES);
	__type(key, uint32_t);
	__type(value, uint64_t);
} taken_events SEC(".maps");

/* The kernel counts these among the skipped, but they are not lost. */
uint64_t taken_by_spares;

/* A task that was preempted with half a note written would hold up the whole merge. */
static __always_inline void forbid_preemption(void)
{
	if (settings.has_preemptible_hooks)
		bpf_preempt_disable();
}

static __always_inline void allow_preemption(void)
{
	if (settings.has_preemptible_hooks)
		bpf_preempt_enable();
}

/* An entry stays behind when the last copy is skipped, so it must match no later event. */
static __always_inline bool take_event(enum copy copy, uint64_t identity)
{
	uint32_t task = key_of(bpf_get_current_task());
	uint64_t event = identity + bpf_get_current_task_btf()->start_boottime;
	uint64_t *taken = copy == COPY_FIRST ? NULL : bpf_map_lookup_elem(&taken_events, &task);
	bool is_new = !taken || *taken != event;

	if (is_new && copy != COPY_FIRST)
		__sync_fetch_and_add(&taken_by_spares, 1);
	if (copy == COPY_LAST_SPARE)
		bpf_map_delete_elem(&taken_events, &task);
	else if (is_new && bpf_map_update_elem(&taken_events, &task, &event, BPF_ANY))
		count_lost_note();
	return is_new;
}

#define HOOK_COPY(tracepoint, name, copy, identify, handle)                                   \
	SEC("tp_btf/" #tracepoint)                                                            \
	int name(uint64_t *arguments)                                                         \
	{                                                                                     \
		if (settings.has_preemptible_hooks && !take_event(copy, identify(arguments))) \
			return 0;                                                             \
		forbid_preemption();                                                          \
		handle(arguments);                                                            \
		allow_preemption();                                                           \
		return 0;                                                                     \
	}

/*
 * Both functions get the tracepoint's arguments, and `identify` tells the event from the task's
 * others. The copies run in this order, and the recorder knows them by their names.
 */
#define HOOK_WITH_SPARES(tracepoint, name, identify, handle)              \
	HOOK_COPY(tracepoint, name, COPY_FIRST, identify, handle)         \
	HOOK_COPY(tracepoint, name##_spare, COPY_SPARE, identify, handle) \
	HOOK_COPY(tracepoint, name##_last_spare, COPY_LAST_SPARE, identify, handle)
