#include "record/recorder.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "base/error.h"
#include "base/now.h"
#include "base/text.h"
#include "capture/capture.h"
#include "record/command.h"
#include "record/continuation.h"
#include "record/detach.h"
#include "record/machine.h"
#include "record/placement.h"
#include "record/readiness.h"
#include "record/status.h"

/* An event is in the file within a second. Each wakeup of the recorder costs, so no sooner. */
#define FLUSH_PERIOD (900 * MILLISECOND)
#define COST_PERIOD MINUTE
#define TRIM_PERIOD (10 * SECOND)

/* glibc would raise it, and the arrays of summaries would then leave megabytes of holes. */
#define OWN_MAPPING_MIN (128 * KIB)

struct recorder {
	const struct record_options *options;
	struct directory directory;
	struct capture *capture;
	struct writer *writer;
	struct recording recording;
	struct clocks clocks;
	struct clock_fit clock_fit;
	struct placement placement;
	struct command command;
	struct status_line status;
	int signals;
	/* With --detach, it leads to the process that waits for the start. */
	int caller;
	sigset_t original_mask;
	int64_t mapped_probe;

	/* All on the log's axis. */
	int64_t start, watermark, deadline, flush_due, cost_due, trim_due;
	/* When the command ended, or 0. */
	int64_t command_end;
	bool interrupted;
};

static int64_t axis_now(const struct recorder *recorder)
{
	return kernel_boottime() + recorder->recording.axis_offset;
}

static void describe_selection(const struct record_options *options, struct recording *recording)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	if (options->capture.everything)
		buffer_text(&text, "all tasks");
	else if (command_is_recorded(options))
		text_printable(&text, basename(options->command[0]), ANY_WIDTH);
	else
		selector_describe(&options->capture.selector, &text);
	snprintf(recording->selection, sizeof(recording->selection), "%s", buffer_c_string(&text));
}

static int catch_signals(struct recorder *recorder)
{
	struct sigaction hangup;
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	/* nohup and --detach ignore it. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	recorder->signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	/* A closed standard error, or a limit on file sizes, must not end it without a word. */
	sigaddset(&caught, SIGPIPE);
	sigaddset(&caught, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &caught, &recorder->original_mask);
	return recorder->signals < 0 ? fail(errno, "cannot wait for signals: %m") : 0;
}

static int open_log_and_clock(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct clock_type *clock = options->clock;
	struct recording *recording = &recorder->recording;

	TRY(directory_claim(&recorder->directory, options->path, options->if_exists));
	if (options->if_exists == IF_EXISTS_APPEND)
		TRY(continue_log(&recorder->directory, recording, &clock));
	clock = clock ?: &clock_types[0];
	snprintf(recording->clock, sizeof(recording->clock), "%s", clock->name);
	return clocks_open(&recorder->clocks, clock);
}

/* Does everything that can fail before an existing log is touched. */
static int prepare(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct capture_options capture = options->capture;

	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_MIN);
	capture.own_children = command_is_recorded(options);
	capture.resolution = options->writer.resolution;
	if (options->command)
		TRY(command_check(&recorder->command));
	if (options->detach) {
		recorder->caller = detach_begin();
		TRY(recorder->caller);
	}
	placement_avoid_isolated(&recorder->placement);
	TRY(catch_signals(recorder));
	TRY(describe_machine(&recorder->recording));
	describe_selection(options, &recorder->recording);
	TRY(capture_open(&recorder->capture, &capture, &recorder->recording));
	recorder->mapped_probe = measure_mapped_probe();
	TRY(open_log_and_clock(recorder));
	/* Loading the probe was not urgent. The threads that write the log are. */
	placement_raise(&recorder->placement);
	TRY(writer_new(&recorder->writer, &recorder->directory, &options->writer));
	return capture_start(recorder->capture, writer_sink(recorder->writer),
	                     recorder->recording.axis_offset, &recorder->watermark);
}

static struct progress progress_of(const struct recorder *recorder)
{
	return (struct progress){
		.recording = &recorder->recording,
		.elapsed = recorder->watermark - recorder->start,
		.threads = capture_threads(recorder->capture),
		.totals = writer_totals(recorder->writer),
		.cost = measure_own_cost(capture_memory(recorder->capture) -
		                         recorder->mapped_probe),
	};
}

static void tell_watcher(const struct recorder *recorder, const struct progress *progress)
{
	const struct progress_sink *watcher = &recorder->options->watcher;

	if (watcher->take)
		watcher->take(watcher->context, progress);
}

static void follow_clocks(struct recorder *recorder)
{
	struct clock_measurement measured =
		clocks_measure(&recorder->clocks, recorder->recording.axis_offset);
	struct new_samples samples = clock_fit_add(&recorder->clock_fit, &measured);

	for (unsigned i = 0; i < samples.count; i++)
		writer_note_clock(recorder->writer, &samples.items[i]);
}

static void note_counters(struct recorder *recorder)
{
	struct kernel_counters counters = { 0 };

	capture_counters(recorder->capture, &counters);
	if (counters.cpus.count)
		writer_note_counters(recorder->writer, &counters);
	vec_free(&counters.cpus);
}

static int start_command(struct recorder *recorder)
{
	placement_restore(&recorder->placement);

	int result = command_start(&recorder->command, &recorder->original_mask);

	placement_avoid_isolated(&recorder->placement);
	placement_raise(&recorder->placement);
	return result;
}

/* Whoever hears of it can open the log. */
static int go_public(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	while (recorder->watermark == recorder->start)
		TRY(capture_drain(recorder->capture, &recorder->watermark));
	TRY(writer_flush(recorder->writer, recorder->watermark));

	struct progress progress = progress_of(recorder);

	tell_watcher(recorder, &progress);
	announce_start(options, &progress);
	if (options->detach)
		TRY(detach_finish(recorder->caller));
	/* A command may be the service, and then it has to say for itself when it is ready. */
	if (options->command)
		return start_command(recorder);
	readiness_notify();
	return 0;
}

static int begin(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	if (options->if_exists == IF_EXISTS_REPLACE)
		TRY(directory_clear(&recorder->directory));
	/* Removing a large log takes a while, and none of that time belongs to the recording. */
	TRY(capture_drain(recorder->capture, &recorder->watermark));
	recorder->start = recorder->watermark;
	recorder->deadline = options->duration ? recorder->start + options->duration : TIME_MAX;
	recorder->flush_due = recorder->cost_due = recorder->start + FLUSH_PERIOD;

	struct clock_measurement first =
		clocks_measure(&recorder->clocks, recorder->recording.axis_offset);

	recorder->clock_fit = clock_fit_begin(recorder->clocks.type->habit, &first);
	writer_begin(recorder->writer, &recorder->recording, &recorder->clock_fit.line,
	             recorder->start);
	note_counters(recorder);
	return go_public(recorder);
}

static int flush(struct recorder *recorder)
{
	recorder->flush_due = axis_now(recorder) + FLUSH_PERIOD;
	/* First, so that no reader has the events without the times that go with them. */
	follow_clocks(recorder);
	TRY(writer_flush(recorder->writer, recorder->watermark));

	struct progress progress = progress_of(recorder);

	if (recorder->watermark >= recorder->cost_due) {
		writer_note_cost(recorder->writer, &progress.cost);
		note_counters(recorder);
		recorder->cost_due = recorder->watermark + COST_PERIOD;
	}
	if (recorder->watermark >= recorder->trim_due) {
		/* Summaries of short-lived threads leave holes in the heap, which would stay
		 * resident. */
		malloc_trim(0);
		recorder->trim_due = recorder->watermark + TRIM_PERIOD;
	}
	status_line_draw(&recorder->status, &progress);
	tell_watcher(recorder, &progress);
	return 0;
}

static void read_signals(struct recorder *recorder)
{
	struct signalfd_siginfo signal;

	while (read(recorder->signals, &signal, sizeof(signal)) == sizeof(signal))
		recorder->interrupted |= signal.ssi_signo != SIGCHLD;
	if (command_reap(&recorder->command))
		recorder->command_end = axis_now(recorder);
}

static void wait_for_work(struct recorder *recorder)
{
	struct pollfd fds[] = {
		{ .fd = recorder->signals, .events = POLLIN },
		{ .fd = recorder->clocks.changes, .events = POLLIN },
		{ .fd = capture_fd(recorder->capture), .events = POLLIN },
	};
	int64_t time = axis_now(recorder);
	int64_t wait = MIN(recorder->flush_due, recorder->deadline) - time;

	/* The command's last switch follows its exit closely, but its children may live on. */
	if (recorder->command_end)
		wait = MIN(wait, time - recorder->command_end + MILLISECOND);
	wait = MAX(wait, 0);

	struct timespec timeout = { wait / SECOND, wait % SECOND };

	ppoll(fds, COUNT_OF(fds), &timeout, NULL);
	if (fds[1].revents)
		follow_clocks(recorder);
	if (fds[0].revents)
		read_signals(recorder);
}

static bool is_done(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	bool all_gone = capture_threads(recorder->capture) == 0;

	if (recorder->interrupted || axis_now(recorder) >= recorder->deadline)
		return true;
	if (command_is_recorded(options))
		return recorder->command_end && recorder->watermark > recorder->command_end &&
		       all_gone;
	if (options->command)
		return recorder->command_end;
	return all_gone && !options->capture.everything &&
	       !selector_is_lasting(&options->capture.selector);
}

static int run(struct recorder *recorder, struct progress *last)
{
	while (!is_done(recorder)) {
		wait_for_work(recorder);
		TRY(capture_drain(recorder->capture, &recorder->watermark));
		if (axis_now(recorder) >= recorder->flush_due)
			TRY(flush(recorder));
	}
	TRY(capture_stop(recorder->capture, &recorder->watermark));
	follow_clocks(recorder);
	writer_end(recorder->writer, recorder->watermark);
	*last = progress_of(recorder);
	last->ended = true;
	writer_note_cost(recorder->writer, &last->cost);
	note_counters(recorder);
	tell_watcher(recorder, last);
	return 0;
}

static int record_and_close(struct recorder *recorder)
{
	struct progress last = { 0 };
	int result = prepare(recorder) ?: begin(recorder) ?: run(recorder, &last);
	int closed = writer_close(recorder->writer);

	status_line_clear(&recorder->status);
	TRY(result ?: closed);
	announce_end(recorder->options, &last);
	return 0;
}

int record(const struct record_options *options)
{
	struct recorder recorder = {
		.options = options,
		.directory.fd = -1,
		.signals = -1,
		.caller = -1,
		.command.argv = options->command,
	};
	int result = record_and_close(&recorder);
	int status = recorder.interrupted ? 0 : recorder.command.status;

	capture_close(recorder.capture);
	directory_release(&recorder.directory);
	clocks_close(&recorder.clocks);
	close_at(&recorder.signals);
	close_at(&recorder.caller);
	command_stop(&recorder.command);
	return result < 0 ? result : status;
}
