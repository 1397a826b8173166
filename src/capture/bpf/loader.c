#include "capture/bpf/loader.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/units.h"
#include "capture/bpf/hooks.h"
#include "capture/bpf/kernel_traits.h"
#include "capture/bpf/patterns.h"
#include "capture/probe.skel.h"

/* By default a ring holds a tenth of a second of the busiest CPU, unless there are many CPUs. */
#define RING_SIZE (4 * MIB)
#define ALL_RINGS_SIZE (64 * MIB)
#define SMALL_RING_SIZE (512 * KIB)
#define ALL_RINGS_SIZE_MAX (2 * GIB)

#define NOTES_SIZE MIB
#define NOTES_SIZE_PER_CPU (64 * KIB)

enum {
	CENSUS_BATCH = 32
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level == LIBBPF_DEBUG || !getenv("SCHEDLOG_DEBUG"))
		return 0;
	return vfprintf(stderr, format, arguments);
}

static int refused(int code)
{
	if (code == EPERM)
		return fail(
			code,
			"no privilege to trace the scheduler; run it with sudo, or with CAP_BPF and CAP_PERFMON");
	/* libbpf 1.1 leaves the call of a missing kfunc in dead code, and only 5.16 bears that. */
	return fail(
		code,
		"the kernel refuses the probe: %m; it needs Linux 5.16, or 5.15 with libbpf 1.2, and SCHEDLOG_DEBUG=1 shows the reason");
}

static size_t rings_size(const struct probe *probe)
{
	return (size_t)probe->cpu_count * probe->ring_records * sizeof(struct record);
}

static int choose_sizes(struct probe *probe, int64_t ring_size, struct probe_settings *settings)
{
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return fail(-cpus, "cannot count the CPUs: %m; is /sys mounted?");
	if (cpus > PROBE_CPUS)
		return fail(E2BIG, "this machine has %d CPUs, and the limit is %d", cpus,
		            PROBE_CPUS);
	if (ring_size > ALL_RINGS_SIZE_MAX / cpus)
		return fail(E2BIG, "--buffer-size can be at most %s on %d CPUs",
		            format_size(ALL_RINGS_SIZE_MAX / cpus).text, cpus);
	if (!ring_size)
		ring_size = MAX(MIN(RING_SIZE, ALL_RINGS_SIZE / cpus), SMALL_RING_SIZE);

	probe->cpu_count = (unsigned)cpus;
	probe->ring_records = settings->ring_records =
		(uint32_t)(ring_size / sizeof(struct record));
	settings->notes_size = NOTES_SIZE;
	while (settings->notes_size < cpus * NOTES_SIZE_PER_CPU)
		settings->notes_size *= 2;
	return 0;
}

static int choose_terms(const struct selector *selector, struct probe_settings *settings)
{
	settings->has_patterns[SUBJECT_PROCESS] = selector_has(selector, TERM_NAME);
	settings->has_patterns[SUBJECT_THREAD] = selector_has(selector, TERM_THREAD);
	settings->has_patterns[SUBJECT_CGROUP] =
		selector_has(selector, TERM_CGROUP) || selector_has(selector, TERM_UNIT);
	vec_foreach(term, &selector->terms) {
		if (term->kind != TERM_USER)
			continue;
		if (settings->user_count == USERS_MAX)
			return fail(E2BIG, "at most %d users can be recorded at once", USERS_MAX);
		settings->users[settings->user_count++] = (uint32_t)term->number;
	}
	return 0;
}

static int choose_settings(struct probe *probe, const struct capture_options *options,
                           struct probe_settings *settings)
{
	struct stat pid_namespace;

	if (stat("/proc/self/ns/pid", &pid_namespace) < 0)
		return fail(errno, "cannot read /proc/self/ns/pid: %m; is /proc mounted?");
	settings->pid_namespace = (uint32_t)pid_namespace.st_ino;
	settings->everything = options->everything;
	settings->all_switches = options->everything || options->all_switches;
	settings->inherit = !options->no_inherit;
	settings->irqs = options->irqs;
	TRY(choose_terms(&options->selector, settings));
	return choose_sizes(probe, options->buffer_size, settings);
}

/*
 * libbpf looks among the modules for a function that the kernel lacks, and without CAP_SYS_ADMIN
 * that fails the whole load. It lists the modules only once, so let that happen where it may fail.
 */
static void spend_module_search(struct probe_bpf *skeleton)
{
	bpf_program__set_attach_target(skeleton->progs.on_wakeup, 0, "no_such_tracepoint");
}

static int load(struct probe *probe, const struct capture_options *options)
{
	struct probe_settings settings = { 0 };
	struct kernel_traits traits;
	struct probe_bpf *skeleton = probe->skeleton;

	TRY(choose_settings(probe, options, &settings));
	TRY(read_kernel_traits(&settings, &traits));
	skeleton->rodata->settings = settings;
	bpf_map__set_max_entries(skeleton->maps.rings, probe->cpu_count * probe->ring_records);
	bpf_map__set_max_entries(skeleton->maps.notes, settings.notes_size);
	bpf_map__set_max_entries(skeleton->maps.throttles, probe->cpu_count);
	TRY(compile_patterns(&options->selector, skeleton->bss->automata));
	hooks_choose(probe, options, &traits);
	if (!settings.has_direct_reads || !settings.has_preemptible_hooks)
		spend_module_search(skeleton);
	return probe_bpf__load(skeleton) < 0 ? refused(errno) : 0;
}

static int map_rings(struct probe *probe)
{
	void *rings = mmap(NULL, rings_size(probe), PROT_READ, MAP_SHARED | MAP_POPULATE,
	                   bpf_map__fd(probe->skeleton->maps.rings), 0);

	if (rings == MAP_FAILED)
		return fail(errno,
		            "cannot map the probe's buffers: %m; try a smaller --buffer-size");
	probe->rings = rings;
	probe->cpus = probe->skeleton->bss->cpus;
	for (unsigned cpu = 0; cpu < probe->cpu_count; cpu++)
		probe->cpus[cpu].ring_start = cpu * probe->ring_records;
	return 0;
}

static int run(const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	return bpf_prog_test_run_opts(bpf_program__fd(program), &options);
}

int probe_open(struct probe *probe, const struct capture_options *options)
{
	libbpf_set_print(print_libbpf);
	probe->skeleton = probe_bpf__open();
	if (!probe->skeleton)
		return refused(errno);
	TRY(load(probe, options));
	/* Loading took megabytes of type information, which would stay resident for days. */
	malloc_trim(0);
	TRY(map_rings(probe));
	if (run(probe->skeleton->progs.meet_recorder) < 0)
		return refused(errno);
	return hooks_attach(probe);
}

void probe_close(struct probe *probe)
{
	hooks_detach(probe);
	if (probe->rings)
		munmap(probe->rings, rings_size(probe));
	vec_free(&probe->hooks);
	bpf_link__destroy(probe->census);
	probe_bpf__destroy(probe->skeleton);
}

int probe_notes_fd(const struct probe *probe)
{
	return bpf_map__fd(probe->skeleton->maps.notes);
}

void probe_rearm(struct probe *probe)
{
	__atomic_store_n(&probe->skeleton->bss->recorder_is_woken, false, __ATOMIC_RELAXED);
}

uint64_t probe_notes_begun(const struct probe *probe)
{
	return __atomic_load_n(&probe->skeleton->bss->notes_begun, __ATOMIC_ACQUIRE);
}

uint64_t probe_notes_lost(const struct probe *probe)
{
	return __atomic_load_n(&probe->skeleton->bss->notes_lost, __ATOMIC_RELAXED);
}

int64_t probe_memory(const struct probe *probe)
{
	const struct probe_bpf *skeleton = probe->skeleton;

	return (int64_t)(rings_size(probe) + sizeof(*skeleton->bss) +
	                 skeleton->rodata->settings.notes_size);
}

const char *probe_name_address(struct probe *probe, uint64_t address)
{
	probe->skeleton->bss->symbol_address = address;
	return run(probe->skeleton->progs.name_address) < 0 ? ""
	                                                    : probe->skeleton->bss->symbol_name;
}

static void set_bit(uint64_t *bitmap, int32_t index)
{
	uint64_t *word = &bitmap[index / 64];

	__atomic_fetch_or(word, UINT64_C(1) << index % 64, __ATOMIC_SEQ_CST);
}

void probe_select_thread(struct probe *probe, int32_t tid)
{
	set_bit(probe->skeleton->bss->selected_threads, tid);
}

void probe_select_process(struct probe *probe, int32_t pid)
{
	set_bit(probe->skeleton->bss->selected_processes, pid);
}

void probe_select_children_of(struct probe *probe, int32_t tid)
{
	probe->skeleton->bss->launcher_tid = (uint32_t)tid;
}

static int visit_cpu(struct probe *probe, unsigned cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, there, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);
	int result =
		bpf_prog_test_run_opts(bpf_program__fd(probe->skeleton->progs.visit_cpu), &there);

	/* An offline CPU counts as idle, which is how it will come back. */
	if (result < 0 && result != -ENXIO)
		return fail(-result, "cannot ask CPU %u what it runs: %m", cpu);
	return 0;
}

int probe_visit_cpus(struct probe *probe)
{
	probe->skeleton->bss->throttle_epoch++;
	for (unsigned cpu = 0; cpu < probe->cpu_count; cpu++)
		TRY(visit_cpu(probe, cpu));
	return 0;
}

int probe_visit_contended_cpus(struct probe *probe)
{
	const uint64_t *selected = probe->skeleton->bss->selected_threads;

	for (unsigned cpu = 0; cpu < probe->cpu_count; cpu++) {
		uint32_t waiters = __atomic_load_n(&probe->cpus[cpu].waiters, __ATOMIC_RELAXED);
		uint32_t tid = __atomic_load_n(&probe->cpus[cpu].current_tid, __ATOMIC_RELAXED);
		bool behind_another = waiters && tid && !(selected[tid / 64] >> tid % 64 & 1);

		if (behind_another ||
		    __atomic_load_n(&probe->cpus[cpu].throttles, __ATOMIC_RELAXED))
			TRY(visit_cpu(probe, cpu));
	}
	return 0;
}

int probe_census(struct probe *probe, enum census_mode mode,
                 void (*take)(void *context, union census_note *note), void *context)
{
	AUTO_FREE union census_note *batch = xcalloc(CENSUS_BATCH, sizeof(*batch));
	AUTO_CLOSE int fd = bpf_iter_create(bpf_link__fd(probe->census));
	ssize_t size = 1;

	if (fd < 0)
		return fail(errno, "cannot list the kernel's tasks: %m");
	probe->skeleton->bss->census_mode = mode;
	/* The kernel gives whole notes, and says EAGAIN after a long stretch without one. */
	while (size > 0 || (size < 0 && errno == EAGAIN)) {
		size = read(fd, batch, CENSUS_BATCH * sizeof(*batch));
		for (ssize_t i = 0; i < size / (ssize_t)sizeof(*batch); i++)
			take(context, &batch[i]);
	}
	return size < 0 ? fail(errno, "cannot list the kernel's tasks: %m") : 0;
}
