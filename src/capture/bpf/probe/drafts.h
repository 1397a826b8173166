/*
 * A long note is drafted aside, and only its used part is sent. Room for the longest texts would
 * take ten times as much, and a few hundred new tasks would fill the buffer.
 */
#pragma once

#include "capture/bpf/probe/notes.h"

/* A census can be preempted by a hook, and that can be interrupted by another. */
enum {
	DRAFTS_PER_CPU = 3
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DRAFTS_PER_CPU);
	__type(key, uint32_t);
	__type(value, struct long_note);
} drafts SEC(".maps");

static __always_inline uint32_t count_drafts(int change)
{
	return __sync_fetch_and_add(&cpu_at(bpf_get_smp_processor_id())->drafts, change);
}

/* NULL if the note is lost. Otherwise fill it in and send it. */
static __always_inline struct long_note *draft_begin(enum note_kind kind, uint64_t address)
{
	uint32_t depth = count_drafts(1);
	struct long_note *draft = bpf_map_lookup_elem(&drafts, &depth);

	if (!draft) {
		count_drafts(-1);
		count_lost_note();
		return NULL;
	}
	__sync_fetch_and_add(&notes_begun, 1);
	draft->note.head = head_now(kind, address);
	draft->texts.size = 0;
	return draft;
}

/* Returns whether there was room. */
static __always_inline bool draft_send(struct long_note *draft)
{
	uint64_t size = __builtin_offsetof(struct long_note, texts.bytes) + ONCE(draft->texts.size);
	bool is_sent = size <= sizeof(*draft) &&
	               bpf_ringbuf_output(&notes, draft, size, choose_wakeup()) == 0;

	count_drafts(-1);
	if (!is_sent) {
		__sync_fetch_and_add(&notes_begun, -1);
		count_lost_note();
	}
	return is_sent;
}

/* From a task's memory or the kernel's. What cannot be read is empty. Returns the length. */
static __always_inline int add_text(struct texts *texts, uint64_t address, uint32_t limit,
                                    bool may_be_users)
{
	/* Read back, so that the verifier need not follow every sum of lengths. */
	uint64_t size = ONCE(texts->size);

	if (size > sizeof(texts->bytes) - TEXT_SIZE)
		return 0;

	char *text = texts->bytes + size;
	long taken = 0;

	if (address && may_be_users)
		taken = bpf_probe_read_user_str(text, limit, (const void *)address);
	if (address && taken <= 0)
		taken = bpf_probe_read_kernel_str(text, limit, (const void *)address);
	if (taken <= 0) {
		*text = 0;
		taken = 1;
	}
	texts->size = (uint32_t)(size + taken);
	return (int)taken - 1;
}
