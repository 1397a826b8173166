/* Fits the probe to the running kernel, and talks to it. */
#pragma once

#include "capture/bpf/abi.h"
#include "capture/capture.h"

/* The copies of a program on its tracepoint. Without spares, the first is also the last. */
struct hook {
	const struct bpf_program *first, *last;
};

struct probe {
	struct probe_bpf *skeleton;
	/* The iterator over tasks. */
	struct bpf_link *census;
	VEC(struct hook) hooks;
	/* The links that the skeleton does not hold. */
	VEC(struct bpf_link *) links;
	unsigned cpu_count;
	/* Both are shared with the kernel. */
	struct probe_cpu *cpus;
	struct record *rings;
	uint32_t ring_records;
};

/* Loads and attaches it. It must be closed after a failure too. */
int probe_open(struct probe *probe, const struct capture_options *options);
void probe_close(struct probe *probe);

int probe_notes_fd(const struct probe *probe);

/* To be called before each reading of the notes, so that the probe will wake the recorder again. */
void probe_rearm(struct probe *probe);

uint64_t probe_notes_begun(const struct probe *probe);
uint64_t probe_notes_lost(const struct probe *probe);

/* The size of its maps. */
int64_t probe_memory(const struct probe *probe);

/* The kernel function at an address. Valid until the next call. */
const char *probe_name_address(struct probe *probe, uint64_t address);

/* These take numbers of the initial pid namespace. */
void probe_select_thread(struct probe *probe, int32_t tid);
void probe_select_process(struct probe *probe, int32_t pid);
void probe_select_children_of(struct probe *probe, int32_t tid);

/* Makes each CPU tell what it runs and what is throttled, which otherwise waits for a switch. */
int probe_visit_cpus(struct probe *probe);

/* Only those with a throttle, or where a selected thread seems to wait behind another task. */
int probe_visit_contended_cpus(struct probe *probe);

int probe_census(struct probe *probe, enum census_mode mode,
                 void (*take)(void *context, union census_note *note), void *context);
