#include "capture/bpf/selection.h"

#include "base/error.h"
#include "capture/bpf/description.h"
#include "capture/unmatched.h"

struct search {
	struct probe *probe;
	const struct capture_options *options;
	/* For each term: whether it matched, and the process of a thread that has its number. */
	bool *matched;
	int32_t *owners;
};

static void match_terms(struct search *search, const struct note *note, const struct task *task)
{
	const struct selector *selector = &search->options->selector;

	for (size_t i = 0; i < selector->terms.count; i++) {
		const struct term *term = &selector->terms.items[i];

		if (term->number == task->tid)
			search->owners[i] = task->pid;
		if (term->kind == TERM_THREAD || !term_matches(term, task) ||
		    (term_is_lasting(term) && task->pid == getpid()))
			continue;
		search->matched[i] = true;
		if (term->kind != TERM_TID)
			probe_select_process(search->probe, note->global_pid);
		else if (selector_admits(selector, task))
			probe_select_thread(search->probe, note->global_tid);
	}
}

static void consider(void *context, union census_note *found)
{
	struct search *search = context;
	struct long_note *note = &found->task;
	bool by_name = selector_has(&search->options->selector, TERM_NAME);

	if (note->note.head.state == STATE_GONE)
		return;
	if (search->options->own_children && note->note.tid == gettid())
		probe_select_children_of(search->probe, note->note.global_tid);

	struct task *task = task_from_long_note(note, by_name && note->note.tid == note->note.pid);

	match_terms(search, &note->note, task);
	task_unref(task);
}

int select_running_tasks(struct probe *probe, const struct capture_options *options)
{
	size_t terms = options->selector.terms.count;
	AUTO_FREE bool *matched = xcalloc(terms, sizeof(*matched));
	AUTO_FREE int32_t *owners = xcalloc(terms, sizeof(*owners));
	struct search search = { probe, options, matched, owners };

	TRY(probe_census(probe, CENSUS_ALL, consider, &search));
	for (size_t i = 0; i < terms; i++)
		if (!matched[i])
			TRY(report_unmatched(&options->selector.terms.items[i], owners[i]));
	/* From here on, new threads are selected at birth. So a second pass misses none. */
	return probe_census(probe, CENSUS_SELECT, consider, &search);
}

/* Without argv[0]: reading a stalled process's arguments would stall the recorder. */
static void reconsider(void *context, union census_note *found)
{
	const struct search *search = context;
	const struct note *note = &found->task.note;

	if (note->head.state == STATE_GONE || note->selected || note->pid == getpid())
		return;

	struct task *task = task_from_long_note(&found->task, false);

	vec_foreach(term, &search->options->selector.terms)
		if (term_is_lasting(term) && term->kind != TERM_THREAD && term_matches(term, task))
			probe_select_process(search->probe, note->global_pid);
	task_unref(task);
}

int select_missed_processes(struct probe *probe, const struct capture_options *options)
{
	struct search search = { .probe = probe, .options = options };

	if (!selector_is_lasting(&options->selector))
		return 0;
	return probe_census(probe, CENSUS_ALL, reconsider, &search);
}
