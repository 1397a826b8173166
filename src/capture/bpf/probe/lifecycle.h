/* The hooks that keep the selection and the descriptions current. */
#pragma once

#include "capture/bpf/probe/joining.h"
#include "capture/bpf/probe/spares.h"

/* The recorder's thread, if the children that it starts are selected. */
uint32_t launcher_tid;

/* A name for threads can still leave it out. */
static __always_inline bool is_born_wanted(const struct task_struct *task,
                                           const struct task_struct *parent, bool is_thread)
{
	bool parent_is_wanted = bit_test(selected_processes, parent->tgid);

	if (settings.everything)
		return is_visible(task);
	if (is_thread && parent_is_wanted)
		return true;
	if (settings.inherit && (parent_is_wanted || bit_test(selected_threads, parent->pid)))
		return true;
	if (is_thread)
		return false;
	if (launcher_tid && (uint32_t)parent->pid == launcher_tid)
		return true;
	/* Its arguments are still its parent's. */
	return has_lasting_terms() &&
	       is_wanted_process(address_of(task), parent->mm->arg_start, WORD_USER_ARGV0) &&
	       may_be_selected(task);
}

static __always_inline void note_birth(uint64_t address, const struct task_struct *parent)
{
	struct note *note = note_begin(NOTE_BIRTH, address, sizeof(*note));

	if (!note)
		return;
	fill_identity(note, (const void *)address);
	note->selected = true;
	note->head.other = key_of(address_of(parent));
	note_end(note);
	mark_described(address, true);
}

static __always_inline uint64_t identify_birth(const uint64_t *arguments)
{
	return ((const struct task_struct *)arguments[0])->start_boottime;
}

static __always_inline void follow_birth(const uint64_t *arguments)
{
	const struct task_struct *task = (const void *)arguments[0];
	const struct task_struct *parent = bpf_get_current_task_btf();
	bool is_thread = arguments[1] & CLONE_THREAD;
	bool wanted = is_born_wanted(task, parent, is_thread);
	bool selected = wanted && is_wanted_thread_name(name_of(address_of(task)));

	bit_assign(described_threads, task->pid, false);
	bit_assign(selected_threads, task->pid, selected);
	if (!is_thread)
		bit_assign(selected_processes, task->tgid, wanted);
	if (!selected)
		return;
	if (bit_test(selected_threads, parent->pid) && task->cgroups == parent->cgroups)
		note_birth(address_of(task), parent);
	else
		describe(address_of(task), NOTE_TASK, true, 0, 0);
}

/* Unlike sched_process_fork, this also sees io_uring's workers. */
HOOK_WITH_SPARES(task_newtask, on_new_task, identify_birth, follow_birth)

/* Only of a task that the recorder knows. */
static __always_inline void describe_change(const struct task_struct *task, enum note_kind kind,
                                            uint64_t argv0)
{
	bool selected = is_selected(task);

	if (selected || (!task->exit_state && bit_test(described_threads, task->pid)))
		describe(address_of(task), kind, selected, argv0, 0);
}

/* The tids were swapped before the exec renamed the thread, which may have selected it. */
static __always_inline void take_leaders_tid(const struct task_struct *task, uint32_t old_tid)
{
	bool selected =
		bit_test(selected_threads, old_tid) || belongs_to_selection(task, address_of(task));

	bit_assign(selected_threads, task->pid, selected);
	bit_assign(described_threads, task->pid, bit_test(described_threads, old_tid));
	dequeue(old_tid);
	dequeue(task->pid);
}

static __always_inline uint64_t identify_exec(const uint64_t *arguments)
{
	return ((const struct task_struct *)arguments[0])->self_exec_id;
}

static __always_inline void follow_exec(const uint64_t *arguments)
{
	const struct task_struct *task = (const void *)arguments[0];
	int old_tid = (int)arguments[1];
	const struct linux_binprm *exec = (const void *)arguments[2];

	if (old_tid != task->pid)
		take_leaders_tid(task, old_tid);
	/* A script's argv[0] is its interpreter, but people know it by its own name. */
	bool is_script = exec->interp != exec->filename;
	uint64_t argv0 = is_script ? (uint64_t)BPF_CORE_READ(exec, filename) : task->mm->arg_start;

	if (has_lasting_terms() &&
	    is_wanted_process(address_of(task), argv0,
	                      is_script ? WORD_SCRIPT_PATH : WORD_USER_ARGV0))
		join_process(address_of(task));
	describe_change(task, NOTE_EXEC, argv0);
}

HOOK_WITH_SPARES(sched_process_exec, on_exec, identify_exec, follow_exec)

/* A worker may take the same name for each job, but it sleeps between them. */
static __always_inline uint64_t identify_rename(const uint64_t *arguments)
{
	uint64_t halves[TASK_NAME_SIZE / sizeof(uint64_t)] = {};

	bpf_probe_read_kernel_str(halves, sizeof(halves), (const void *)arguments[1]);
	return address_of((const void *)arguments[0]) + halves[0] - halves[1] +
	       bpf_get_current_task_btf()->nvcsw;
}

static __always_inline void follow_rename(const uint64_t *arguments)
{
	const struct task_struct *task = (const void *)arguments[0];
	const char *name = (const void *)arguments[1];
	uint64_t address = address_of(task), new_name = address_of(name);

	if (task->pid == task->tgid && is_wanted_process_name(new_name, WORD_NAME))
		join_process(address);
	if (settings.has_patterns[SUBJECT_THREAD] && bit_test(selected_processes, task->tgid))
		join_thread(address, new_name, 0);
	/* Its threads that are selected must learn the name of their process in any case. */
	if (!bit_test(described_threads, task->pid) && !bit_test(selected_processes, task->pid))
		return;

	struct note *note = note_begin(NOTE_RENAME, address, sizeof(*note));

	if (!note)
		return;
	fill_identity(note, task);
	bpf_probe_read_kernel_str(note->name, sizeof(note->name), name);
	note_end(note);
}

HOOK_WITH_SPARES(task_rename, on_rename, identify_rename, follow_rename)

static __always_inline void follow_move(const struct task_struct *task, bool whole_process)
{
	uint64_t address = address_of(task);
	bool selected = is_selected(task);

	/* A leader that has ended stands for its process, but stays where it was. */
	if (whole_process && task->flags & PF_EXITING) {
		address = next_thread(address);
		if (!address)
			return;
		selected = bit_test(selected_threads,
		                    BPF_CORE_READ((const struct task_struct *)address, pid));
	}
	if (whole_process)
		describe(address, NOTE_PROCESS_MOVED, selected, 0, 0);
	else
		describe_change(task, NOTE_TASK, 0);
	if (is_in_wanted_cgroup((const void *)address))
		join_process(address);
}

/* The kernel holds one lock around this tracepoint, so it needs no spares. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_move, struct cgroup *cgroup, const char *path, struct task_struct *task,
             bool whole_process)
{
	forbid_preemption();
	follow_move(task, whole_process);
	allow_preemption();
	return 0;
}

/* A task has only one. */
static __always_inline uint64_t identify_exit(const uint64_t *arguments)
{
	return 0;
}

static __always_inline void follow_exit(const uint64_t *arguments)
{
	const struct task_struct *task = (const void *)arguments[0];
	bool selected = bit_test(selected_threads, task->pid);

	if (selected || bit_test(described_threads, task->pid))
		remember_exiting(address_of(task), selected);
}

HOOK_WITH_SPARES(sched_process_exit, on_exit_begun, identify_exit, follow_exit)
