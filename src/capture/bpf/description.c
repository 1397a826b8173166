#include "capture/bpf/description.h"

#include <fcntl.h>

#include "base/units.h"
#include "model/selector.h"

struct task draft_from_note(const struct note *note)
{
	return (struct task){
		.pid = note->pid,
		.tid = note->tid,
		.inner_pid = note->inner_pid,
		.inner_tid = note->inner_tid,
		.uid = note->uid,
		.priority = note->priority,
		.policy = note->policy,
		.selected = note->selected,
		.kernel_thread = note->kernel_thread,
		.name = note->name,
		.process = note->process,
	};
}

static const char *next_text(const char *text)
{
	return text + strlen(text) + 1;
}

static const char *end_of_path(const char *names)
{
	while (*names)
		names = next_text(names);
	return names;
}

const char *spell_cgroup(struct buffer *text, const char *names)
{
	const char *end = end_of_path(names);

	while (end > names) {
		const char *zero = memrchr(names, 0, (size_t)(end - 1 - names));

		end = zero ? zero + 1 : names;
		buffer_byte(text, '/');
		buffer_text(text, end);
	}
	return text->size ? buffer_c_string(text) : "/";
}

static void read_argv0(int32_t pid, char argv0[ARGV0_SIZE])
{
	AUTO_CLOSE int fd = open(label_printf("/proc/%d/cmdline", pid).text, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, argv0, ARGV0_SIZE - 1);

	argv0[MAX(size, 0)] = 0;
}

struct task *task_from_long_note(const struct long_note *note, bool read_alias)
{
	AUTO(buffer_free) struct buffer cgroup = { 0 }, cpu_cgroup = { 0 };
	struct task draft = draft_from_note(&note->note);
	const char *noted_argv0 = next_text(note->texts.bytes);
	const char *names = next_text(noted_argv0);
	const char *cpu_names = next_text(end_of_path(names));
	char argv0[ARGV0_SIZE];

	if (read_alias && !draft.kernel_thread)
		read_argv0(draft.pid, argv0);
	else
		memcpy(argv0, noted_argv0, (size_t)(names - noted_argv0));
	draft.program = note->texts.bytes;
	draft.alias = alias_from_argv0(argv0);
	draft.cgroup = spell_cgroup(&cgroup, names);
	if (cpu_names < note->texts.bytes + note->texts.size) {
		const char *path = spell_cgroup(&cpu_cgroup, cpu_names);

		/* At the root of the unified hierarchy, the other one says more. */
		draft.cgroup = *names ? draft.cgroup : path;
		draft.cpu_cgroup = strcmp(path, draft.cgroup) ? path : "";
	}
	return task_new(&draft);
}
