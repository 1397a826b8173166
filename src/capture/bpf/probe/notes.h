/* The ring buffer for all that is rare. */
#pragma once

#include "capture/bpf/probe/state.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} notes SEC(".maps");

/* The recorder compares the first with what it has read, to learn of notes being written. */
uint64_t notes_begun, notes_lost;

/* Until the recorder's next drain. Waking it takes an interrupt, which can make another note. */
bool recorder_is_woken;

static __always_inline void count_lost_note(void)
{
	__sync_fetch_and_add(&notes_lost, 1);
}

static __always_inline struct note_head head_now(enum note_kind kind, uint64_t address)
{
	return (struct note_head){ .time = bpf_ktime_get_boot_ns(),
		                   .kind = kind,
		                   .key = key_of(address) };
}

static __always_inline void *note_begin(enum note_kind kind, uint64_t address, uint32_t size)
{
	struct note_head *note = bpf_ringbuf_reserve(&notes, size, 0);

	if (!note) {
		/* A full buffer has woken the recorder already. */
		if (kind != NOTE_NUDGE)
			count_lost_note();
		return NULL;
	}
	__sync_fetch_and_add(&notes_begun, 1);
	*note = head_now(kind, address);
	return note;
}

static __always_inline uint64_t choose_wakeup(void)
{
	if (recorder_is_woken ||
	    bpf_ringbuf_query(&notes, BPF_RB_AVAIL_DATA) <= settings.notes_size / 4)
		return BPF_RB_NO_WAKEUP;
	recorder_is_woken = true;
	return BPF_RB_FORCE_WAKEUP;
}

static __always_inline void note_end(void *note)
{
	bpf_ringbuf_submit(note, choose_wakeup());
}

static __always_inline void note_amount(enum note_kind kind, uint32_t cpu, uint32_t amount,
                                        uint8_t flags)
{
	struct note_head *note = note_begin(kind, 0, sizeof(*note));

	if (!note)
		return;
	note->cpu = cpu;
	note->other = amount;
	note->flags = flags;
	note_end(note);
}

static __always_inline void nudge_recorder(void)
{
	struct note_head *note = note_begin(NOTE_NUDGE, 0, sizeof(*note));

	if (note)
		bpf_ringbuf_submit(note, BPF_RB_FORCE_WAKEUP);
}
