/* Describes tasks in the kernel: by the time that /proc could be read, they may be gone. */
#pragma once

#include "capture/bpf/probe/cgroups.h"
#include "capture/bpf/probe/notes.h"

static __always_inline const struct upid *number_at(const struct pid *pid, uint32_t level)
{
	return (const void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       (uint64_t)level * bpf_core_type_size(struct upid);
}

/* The number in the recorder's namespace, or 0. A deeper namespace's goes to `inner`. */
static __noinline int32_t visible_number(const struct pid *pid, int32_t *inner)
{
	uint32_t depth = BPF_CORE_READ(pid, level);
	const struct upid *deepest = number_at(pid, depth);

	*inner = 0;
	for (uint32_t level = 0; level <= depth && level <= PID_NAMESPACE_DEPTH; level++) {
		const struct upid *number = number_at(pid, level);

		if (BPF_CORE_READ(number, ns, ns.inum) != settings.pid_namespace)
			continue;
		if (level < depth)
			*inner = BPF_CORE_READ(deepest, nr);
		return BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __noinline int fill_identity(struct note *note, const struct task_struct *task)
{
	const struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	note->global_pid = BPF_CORE_READ(task, tgid);
	note->global_tid = BPF_CORE_READ(task, pid);
	note->pid = visible_number(BPF_CORE_READ(leader, thread_pid), &note->inner_pid);
	note->tid = visible_number(BPF_CORE_READ(task, thread_pid), &note->inner_tid);
	note->born = BPF_CORE_READ(task, start_boottime);
	note->uid = BPF_CORE_READ(task, real_cred, euid.val);
	note->priority = (int16_t)BPF_CORE_READ(task, prio);
	note->policy = (uint8_t)BPF_CORE_READ(task, policy);
	note->kernel_thread = !!(BPF_CORE_READ(task, flags) & PF_KTHREAD);
	note->threads = BPF_CORE_READ(task, signal, nr_threads);
	BPF_CORE_READ_INTO(&note->name, task, comm);
	BPF_CORE_READ_INTO(&note->process, leader, comm);
	return 0;
}

static __always_inline bool is_visible(const struct task_struct *task)
{
	int32_t inner;

	return visible_number(BPF_CORE_READ(task, thread_pid), &inner);
}

static __always_inline void fill_long_note(struct long_note *note, const struct task_struct *task,
                                           uint64_t argv0)
{
	const struct dentry *program = BPF_CORE_READ(task, mm, exe_file, f_path.dentry);
	const struct cgroup *cpu_cgroup = separate_cpu_cgroup(task);

	fill_identity(&note->note, task);
	add_text(&note->texts, program ? (uint64_t)BPF_CORE_READ(program, d_name.name) : 0,
	         PROGRAM_NAME_SIZE, false);
	add_text(&note->texts, argv0, ARGV0_SIZE, true);
	add_cgroup(&note->texts, unified_cgroup(task));
	if (cpu_cgroup)
		add_cgroup(&note->texts, cpu_cgroup);
}

static __always_inline void remember_exiting(uint64_t address, uint32_t selected)
{
	uint32_t key = key_of(address);

	if (bpf_map_update_elem(&exiting, &key, &selected, BPF_ANY))
		count_lost_note();
}

/* From now on the recorder must hear of the task's end. */
static __always_inline void mark_described(uint64_t address, bool selected)
{
	const struct task_struct *task = (const void *)address;

	if (!BPF_CORE_READ(task, exit_state))
		bit_assign(described_threads, BPF_CORE_READ(task, pid), true);
	if (BPF_CORE_READ(task, flags) & PF_EXITING)
		remember_exiting(address, selected);
}

/* `time` is 0 for now. Long functions are global, so that the verifier reads them only once. */
__noinline int describe(uint64_t address, uint32_t kind, uint32_t selected, uint64_t argv0,
                        uint64_t time)
{
	struct long_note *note = draft_begin(kind, address);

	if (!note)
		return 0;
	fill_long_note(note, (const void *)address, argv0);
	note->note.selected = selected;
	if (time)
		note->note.head.time = time;
	if (!draft_send(note))
		return 0;
	mark_described(address, selected);
	if (selected)
		look_for_quota((const void *)address);
	return 0;
}

static __noinline int describe_on_first_mention(uint64_t address, uint32_t tid, uint64_t time)
{
	const struct task_struct *task = (const void *)address;

	if (!BPF_CORE_READ(task, exit_state))
		return describe(address, NOTE_TASK, bit_test(selected_threads, tid), 0, time);
	return exiting_entry(address) ? 0 : describe(address, NOTE_TASK, false, 0, time);
}

/* The key for a note that is dated back to `time`. */
static __always_inline uint32_t mention_at(uint64_t address, uint32_t tid, uint64_t time)
{
	if (!tid)
		return KEY_IDLE;
	if (unlikely(!bit_test(described_threads, tid)))
		describe_on_first_mention(address, tid, time);
	return key_of(address);
}

/* The key for a record. The record's time must be taken after this, so that it follows the note. */
static __always_inline uint32_t mention(uint64_t address, uint32_t tid)
{
	return mention_at(address, tid, 0);
}

static __always_inline uint32_t mention_current(const struct probe_cpu *cpu)
{
	/* Another CPU can switch between the two reads. Its own record then has the last word. */
	uint32_t tid = ONCE(cpu->current_tid);

	return mention(ONCE(cpu->current), tid);
}
