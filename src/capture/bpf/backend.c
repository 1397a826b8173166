/* The BPF backend: decides how far it is safe to merge, and recovers after a loss. */
#include "capture/backend.h"

#include "base/error.h"
#include "base/now.h"
#include "capture/bpf/hooks.h"
#include "capture/bpf/note_reader.h"
#include "capture/bpf/selection.h"

/* Covers a store that another CPU has made and this one cannot see yet. */
#define WATERMARK_MARGIN (100 * MICROSECOND)

/* A block that is still going on gets its stack after so long, at the cost of a census. */
#define OLD_BLOCK (100 * MILLISECOND)

/* Far more than two readings of the clock take, and far less than a suspend. */
#define SUSPEND_MIN (50 * MILLISECOND)

/* Together, a few of the scheduler's slices. */
#define SKIP_RETRY_PERIOD (2 * MILLISECOND)
enum {
	SKIP_RETRIES = 8
};

struct ring_losses {
	uint64_t events, switches;
};

struct bpf_capture {
	const struct capture_options *options;
	struct probe probe;
	struct note_reader notes;
	struct merger merger;
	bool started;
	/* The probe's counters, as far as they have been declared. */
	uint64_t notes_lost;
	struct skips skips;
	struct ring_losses *ring_losses;
	int64_t suspended;
};

static int64_t probe_time(void)
{
	return kernel_boottime();
}

/* Without this, a thread that sleeps for days would be unknown for days. */
static int read_states(struct bpf_capture *capture, int64_t began)
{
	TRY(probe_visit_cpus(&capture->probe));
	TRY(note_reader_find_states(&capture->notes));
	merger_add(&capture->merger, (struct pending){
					     .time = probe_time(),
					     .kind = PENDING_CENSUS_END,
					     .census_began = began,
				     });
	return 0;
}

static void count_ring_loss(struct bpf_capture *capture, struct event *gap)
{
	const struct probe_cpu *cpu = &capture->probe.cpus[gap->cpu];
	struct ring_losses *declared = &capture->ring_losses[gap->cpu];
	struct ring_losses total = {
		__atomic_load_n(&cpu->lost, __ATOMIC_RELAXED),
		__atomic_load_n(&cpu->lost_switches, __ATOMIC_RELAXED),
	};

	gap->gap.events = (int64_t)(total.events - declared->events);
	gap->gap.switches = (int64_t)(total.switches - declared->switches);
	*declared = total;
}

/* The rings have been given back, so nothing is being lost at `time`. */
static void end_gaps(struct bpf_capture *capture, int64_t time)
{
	struct merger *merger = &capture->merger;

	vec_foreach(gap, &merger->unended_gaps) {
		if (gap->gap.cause == GAP_OVERRUN)
			count_ring_loss(capture, gap);
		merger_add(merger,
		           (struct pending){ .time = time, .kind = PENDING_GAP, .gap = *gap });
	}
	merger->unended_gaps.count = 0;
}

/* An event that seems lost may be on its way to a spare, in a task that has been preempted. */
static uint64_t take_skips(struct bpf_capture *capture)
{
	const struct skips before = capture->skips;
	uint64_t lost = skips_take(&capture->skips, hooks_count_skips(&capture->probe));

	for (int retry = 0; lost && retry < SKIP_RETRIES; retry++) {
		usleep(SKIP_RETRY_PERIOD / MICROSECOND);
		capture->skips = before;
		lost = skips_take(&capture->skips, hooks_count_skips(&capture->probe));
	}
	return lost;
}

/* Such a loss has no time of its own, so it may lie anywhere since the last look. */
static void declare_untimed_losses(struct bpf_capture *capture)
{
	uint64_t notes = probe_notes_lost(&capture->probe) - capture->notes_lost;
	uint64_t skipped = take_skips(capture);

	if (notes)
		merger_declare_loss(&capture->merger, CPU_ALL, GAP_DROPPED, notes);
	if (skipped)
		merger_declare_loss(&capture->merger, CPU_ALL, GAP_NESTED, skipped);
	capture->notes_lost += notes;
}

/* Tasks that the freezer leaves alone would otherwise seem to stall for all of it. */
static void declare_suspend(struct bpf_capture *capture)
{
	int64_t before, suspended;

	/* The recorder can be held up between two readings, which would look like a suspend. */
	do {
		before = now(CLOCK_MONOTONIC);
		suspended = probe_time() - before;
	} while (now(CLOCK_MONOTONIC) - before > SUSPEND_MIN / 2);
	if (capture->started && suspended > capture->suspended + SUSPEND_MIN)
		merger_declare_loss(&capture->merger, CPU_ALL, GAP_SUSPENDED, 0);
	capture->suspended = suspended;
}

static bool has_finished_writing(const struct probe_cpu *cpu)
{
	uint32_t head = __atomic_load_n(&cpu->head, __ATOMIC_ACQUIRE);

	for (int retry = 0; retry < WRITING_RETRIES; retry++)
		if (!__atomic_load_n(&cpu->writing, __ATOMIC_ACQUIRE) ||
		    __atomic_load_n(&cpu->head, __ATOMIC_ACQUIRE) != head)
			return true;
	return false;
}

/*
 * A hypervisor can stop a CPU for any length of time between a record's time and its publication.
 * The merge then goes no further than that CPU's record before.
 */
static int64_t safe_time(struct bpf_capture *capture)
{
	const struct probe *probe = &capture->probe;
	int64_t time = probe_time() - WATERMARK_MARGIN;

	/* A switch that the kernel did not report must be made up before the merge passes it. */
	if (probe_visit_contended_cpus(&capture->probe) < 0)
		notice("%s", error_message());
	for (const struct probe_cpu *cpu = probe->cpus; cpu < probe->cpus + probe->cpu_count;
	     cpu++) {
		uint32_t head = __atomic_load_n(&cpu->head, __ATOMIC_ACQUIRE);
		uint32_t last = (head + probe->ring_records - 1) % probe->ring_records;

		if (!has_finished_writing(cpu))
			time = MIN(time, (int64_t)probe->rings[cpu->ring_start + last].time);
	}
	return note_reader_read(&capture->notes) ? time : 0;
}

static int64_t axis_offset(const struct bpf_capture *capture)
{
	return capture->merger.translator.axis_offset;
}

static void merge(struct bpf_capture *capture, int64_t *watermark)
{
	int64_t time = safe_time(capture);

	declare_suspend(capture);
	declare_untimed_losses(capture);
	time -= (time + axis_offset(capture)) % capture->options->resolution;
	if (time > capture->merger.watermark)
		merger_run(&capture->merger, time);
	*watermark = capture->merger.watermark + axis_offset(capture);
}

static bool has_skipped_hooks(const struct merger *merger)
{
	vec_foreach(gap, &merger->unended_gaps)
		if (gap->gap.cause == GAP_NESTED)
			return true;
	return false;
}

static int drain(void *state, int64_t *watermark)
{
	struct bpf_capture *capture = state;

	TRY(hooks_follow_quotas(&capture->probe));
	merge(capture, watermark);
	if (translator_take_old_blocks(&capture->merger.translator,
	                               capture->merger.watermark - OLD_BLOCK))
		TRY(note_reader_find_stacks(&capture->notes));
	if (!capture->merger.unended_gaps.count)
		return 0;

	/* A skipped hook may have been the one that would have selected a process. */
	if (has_skipped_hooks(&capture->merger))
		TRY(select_missed_processes(&capture->probe, capture->options));

	int64_t time = probe_time();

	end_gaps(capture, time);
	return read_states(capture, time);
}

static void merge_up_to_now(struct bpf_capture *capture, int64_t *watermark)
{
	for (int64_t time = probe_time(); capture->merger.watermark <= time;) {
		usleep(WATERMARK_MARGIN / MICROSECOND);
		merge(capture, watermark);
	}
}

static int open_backend(void **state, const struct capture_options *options,
                        struct recording *recording)
{
	struct bpf_capture *capture = *state = xcalloc(1, sizeof(*capture));

	capture->options = options;
	capture->merger.probe = &capture->probe;
	TRY(probe_open(&capture->probe, options));
	recording->cpus = capture->probe.cpu_count;
	capture->ring_losses = xcalloc(recording->cpus, sizeof(*capture->ring_losses));
	return note_reader_open(&capture->notes, &capture->probe, &capture->merger);
}

static int start(void *state, struct event_sink sink, int64_t offset, int64_t *watermark)
{
	struct bpf_capture *capture = state;

	translator_init(&capture->merger.translator, sink, offset);
	capture->skips = skips_begin(hooks_count_skips(&capture->probe));
	TRY(probe_visit_cpus(&capture->probe));
	TRY(select_running_tasks(&capture->probe, capture->options));
	TRY(hooks_follow_quotas(&capture->probe));
	TRY(read_states(capture, 0));
	merge_up_to_now(capture, watermark);
	capture->started = true;
	return 0;
}

static int urgency(const void *state)
{
	return ((const struct bpf_capture *)state)->notes.urgency;
}

static int stop(void *state, int64_t *watermark)
{
	struct bpf_capture *capture = state;
	struct merger *merger = &capture->merger;

	TRY(note_reader_find_stacks(&capture->notes));
	/* The hooks go one by one, so the recording must end while they are all still there. */
	merge_up_to_now(capture, watermark);
	hooks_detach(&capture->probe);
	end_gaps(capture, merger->watermark);
	vec_foreach(pending, &merger->pending) {
		if (pending->kind == PENDING_GAP) {
			pending->gap.time = merger->watermark;
			translate_gap(&merger->translator, pending->gap);
		}
	}
	return 0;
}

static size_t count_threads(const void *state)
{
	return ((const struct bpf_capture *)state)->merger.translator.tasks.selected;
}

static int64_t measure_memory(const void *state)
{
	return probe_memory(&((const struct bpf_capture *)state)->probe);
}

static void close_backend(void *state)
{
	struct bpf_capture *capture = state;

	note_reader_close(&capture->notes);
	merger_free(&capture->merger);
	probe_close(&capture->probe);
	free(capture->ring_losses);
	free(capture);
}

const struct backend bpf_backend = {
	.name = "bpf",
	.event_size = sizeof(struct record),
	.open = open_backend,
	.start = start,
	.fd = urgency,
	.drain = drain,
	.stop = stop,
	.threads = count_threads,
	.memory = measure_memory,
	.close = close_backend,
};
