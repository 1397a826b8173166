/* What the recorder asks for at the start and after a loss: who exists, and in which state. */
#pragma once

#include "capture/bpf/probe/joining.h"
#include "capture/bpf/probe/repair.h"
#include "capture/bpf/probe/stacks.h"

uint32_t census_mode;

/* Too large for the stack. Only the recorder's one thread runs a census. */
union census_note census_note;

/* Runs in the recorder, before any hook is attached. */
SEC("raw_tp")
int meet_recorder(void *context)
{
	recorder_pid = bpf_get_current_pid_tgid() >> 32;
	learn_cgroup_roots((const void *)bpf_get_current_task());
	return 0;
}

/* Runs on each CPU in turn, with preemption off. */
SEC("raw_tp")
int visit_cpu(void *context)
{
	uint32_t index = bpf_get_smp_processor_id();
	struct probe_cpu *cpu = cpu_at(index);

	check_current(cpu);
	check_throttles(cpu, index);
	if (!settings.all_switches)
		return 0;

	uint32_t occupant = mention_current(cpu);
	struct note_head *note = note_begin(NOTE_OCCUPANT, 0, sizeof(*note));

	if (note) {
		note->key = occupant;
		note->cpu = index;
		note_end(note);
	}
	return 0;
}

static __always_inline void select_if_wanted(const struct task_struct *task, uint64_t address)
{
	if (task->exit_state)
		return;
	if (settings.everything)
		bit_assign(selected_processes, task->tgid, true);
	if (bit_test(selected_threads, task->pid) || belongs_to_selection(task, address))
		begin_following(address);
}

static __always_inline void write_found(struct seq_file *file, const struct task_struct *task,
                                        uint64_t address)
{
	struct note *note = &census_note.task.note;

	note->selected = is_selected(task);
	note->head.kind = NOTE_FOUND;
	note->head.key = key_of(address);
	census_note.task.texts.size = 0;
	fill_long_note(&census_note.task, (const void *)address, 0);
	fill_state(&note->head, address);
	bpf_seq_write(file, &census_note, sizeof(census_note));
}

/* Not through the ring buffer, which thousands of blocked threads would fill at each census. */
static __always_inline void write_stack(struct seq_file *file, const struct task_struct *task,
                                        uint64_t address)
{
	census_note.stack.head = head_now(NOTE_STACK, address);
	fill_stack(&census_note.stack, task);
	bpf_seq_write(file, &census_note, sizeof(census_note));
}

SEC("iter/task")
int take_census(struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;
	enum census_mode mode = census_mode;

	if (!task)
		return 0;

	uint64_t address = address_of(task);

	if (mode == CENSUS_SELECT || mode == CENSUS_STATES)
		select_if_wanted(task, address);
	if (mode == CENSUS_SELECT || (mode != CENSUS_ALL && !is_selected(task)))
		return 0;
	if (mode == CENSUS_STACKS) {
		if (is_long_blocked(task))
			write_stack(context->meta->seq, task, address);
		return 0;
	}
	write_found(context->meta->seq, task, address);
	if (mode == CENSUS_STATES)
		bit_assign(described_threads, task->pid, true);
	return 0;
}
