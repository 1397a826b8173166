#include "capture/bpf/note_reader.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>

#include "base/error.h"
#include "capture/bpf/description.h"

static void add_note(struct note_reader *reader, const void *note, size_t size,
                     struct task *details, struct shared_text *text)
{
	struct pending pending = { .details = details, .text = text };

	memcpy(&pending.note, note, MIN(size, sizeof(pending.note)));
	pending.time = (int64_t)pending.note.head.time;
	merger_add(reader->merger, pending);
}

static struct shared_text *text_of(struct note_reader *reader, const struct note_head *note)
{
	AUTO(buffer_free) struct buffer path = { 0 };

	if (note->kind == NOTE_THROTTLE)
		return shared_text_new(
			spell_cgroup(&path, ((const struct long_note *)note)->texts.bytes));
	if (note->kind == NOTE_STACK)
		return symbolize(&reader->symbols, reader->probe, (const struct stack_note *)note);
	return NULL;
}

static int take_note(void *context, void *bytes, size_t size)
{
	struct note_reader *reader = context;
	const struct note_head *note = bytes;

	reader->count++;
	if (note->kind <= NOTE_FOUND)
		add_note(reader, note, size, task_from_long_note(bytes, false), NULL);
	else if (note->kind != NOTE_NUDGE)
		add_note(reader, note, size, NULL, text_of(reader, note));
	return 0;
}

static void take_found(void *context, union census_note *found)
{
	struct note_reader *reader = context;
	struct long_note *note = &found->task;

	/* Only at the start: reading a stalled process's arguments would stall the recorder. */
	if (note->note.head.state != STATE_GONE)
		add_note(reader, note, sizeof(*note),
		         task_from_long_note(note, !reader->has_found_states), NULL);
}

bool note_reader_read(struct note_reader *reader)
{
	epoll_wait(reader->urgency, &(struct epoll_event){ 0 }, 1, 0);
	probe_rearm(reader->probe);
	for (int retry = 0; retry < WRITING_RETRIES; retry++) {
		ring_buffer__consume(reader->ring);
		if (reader->count == probe_notes_begun(reader->probe))
			return true;
	}
	return false;
}

static void take_stack(void *reader, union census_note *found)
{
	add_note(reader, found, sizeof(*found), NULL, text_of(reader, &found->stack.head));
}

int note_reader_find_stacks(struct note_reader *reader)
{
	return probe_census(reader->probe, CENSUS_STACKS, take_stack, reader);
}

int note_reader_find_states(struct note_reader *reader)
{
	TRY(probe_census(reader->probe, CENSUS_STATES, take_found, reader));
	reader->has_found_states = true;
	return 0;
}

int note_reader_open(struct note_reader *reader, struct probe *probe, struct merger *merger)
{
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };

	*reader = (struct note_reader){ .probe = probe, .merger = merger };
	reader->urgency = epoll_create1(EPOLL_CLOEXEC);
	reader->ring = ring_buffer__new(probe_notes_fd(probe), take_note, reader, NULL);
	if (!reader->ring ||
	    epoll_ctl(reader->urgency, EPOLL_CTL_ADD, probe_notes_fd(probe), &edge) < 0)
		return fail(errno, "cannot map the probe's notes: %m");
	return 0;
}

void note_reader_close(struct note_reader *reader)
{
	if (!reader->probe)
		return;
	ring_buffer__free(reader->ring);
	close_at(&reader->urgency);
	symbols_free(&reader->symbols);
}
