/*
 * CPU quotas. No tracepoint says that a cgroup is throttled or let go. So a switch-out looks at the
 * task's queue, and while any is throttled on a CPU, each event there looks whether it still is.
 */
#pragma once

#include "capture/bpf/probe/describe.h"

#define TIMER_LATE_MAX SECOND

struct throttle {
	/* The cgroup's entity on this CPU, or 0. Any CPU may claim or free it, by an exchange. */
	uint64_t entity;
	/* It is throttled until at least then: it was seen to be, or had to pay off a debt. */
	uint64_t certain_until;
	/* Its start, less the queue's total of throttled time before it; 0 if that is not known. */
	uint64_t origin;
	uint32_t epoch;
};

struct cpu_throttles {
	struct throttle items[THROTTLES_PER_CPU];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, uint32_t);
	__type(value, struct cpu_throttles);
} throttles SEC(".maps");

/* The recorder moves it on after a loss, so that every throttle is announced again. */
uint32_t throttle_epoch;

static __always_inline struct throttle *throttle_at(uint32_t cpu, uint32_t number)
{
	struct cpu_throttles *all = bpf_map_lookup_elem(&throttles, &cpu);

	return all ? &all->items[number % THROTTLES_PER_CPU] : NULL;
}

static __always_inline const struct cfs_rq *queue_of(uint64_t entity)
{
	return BPF_CORE_READ((const struct sched_entity *)entity, my_q);
}

static __always_inline uint64_t next_refill(const struct cfs_rq *queue)
{
	uint64_t suspended = bpf_ktime_get_boot_ns() - bpf_ktime_get_ns();

	return BPF_CORE_READ(queue, tg, cfs_bandwidth.period_timer._softexpires) + suspended;
}

/* The timer runs while anything is throttled, so it also tells a cgroup that has been freed. */
__noinline int is_throttled(uint64_t entity)
{
	/* Before 6.8 the verifier reads this even if nothing calls it, and `my_q` may not exist. */
	if (!has_quotas())
		return false;

	const struct cfs_rq *queue = queue_of(entity);

	return queue && BPF_CORE_READ_BITFIELD_PROBED(queue, throttled) &&
	       next_refill(queue) + TIMER_LATE_MAX > bpf_ktime_get_boot_ns();
}

static __always_inline void announce_throttle(struct throttle *throttle, uint32_t cpu,
                                              uint32_t number, const struct cfs_rq *queue)
{
	struct long_note *note = draft_begin(NOTE_THROTTLE, 0);

	throttle->epoch = throttle_epoch;
	if (!note)
		return;
	note->note.head.cpu = cpu;
	note->note.head.other = number;
	add_cgroup(&note->texts, BPF_CORE_READ(queue, tg, css.cgroup));
	draft_send(note);
}

static __always_inline void see_throttled(struct throttle *throttle, const struct cfs_rq *queue)
{
	const struct task_group *group = BPF_CORE_READ(queue, tg);
	int64_t debt = -BPF_CORE_READ(queue, runtime_remaining);
	uint64_t periods =
		debt > 0 ? (uint64_t)debt / (BPF_CORE_READ(group, cfs_bandwidth.quota) ?: 1) : 0;

	throttle->certain_until =
		bpf_ktime_get_boot_ns() + periods * BPF_CORE_READ(group, cfs_bandwidth.period);
}

/* It grows when a throttle ends. Before 6.6 there is only one on a clock that can run slow. */
static __always_inline uint64_t total_throttled(const struct cfs_rq *queue)
{
	if (bpf_core_field_exists(queue->throttled_clock_self_time))
		return BPF_CORE_READ(queue, throttled_clock_self_time);
	if (bpf_core_field_exists(queue->throttled_clock_pelt_time))
		return BPF_CORE_READ(queue, throttled_clock_pelt_time);
	return 0;
}

static __always_inline uint64_t origin_of_throttle(const struct cfs_rq *queue)
{
	uint64_t since = BPF_CORE_READ(queue, throttled_clock);
	uint64_t age = BPF_CORE_READ(queue, rq, clock) - since;

	return since ? bpf_ktime_get_boot_ns() - age - total_throttled(queue) : 0;
}

__noinline int begin_throttle(uint32_t cpu, uint32_t number)
{
	struct throttle *throttle = throttle_at(cpu, number);

	if (!has_quotas() || !throttle)
		return 0;
	throttle->origin = origin_of_throttle(queue_of(throttle->entity));
	see_throttled(throttle, queue_of(throttle->entity));
	announce_throttle(throttle, cpu, number, queue_of(throttle->entity));
	__sync_fetch_and_add(&cpu_at(cpu)->throttles, 1);
	see_quota();
	return 0;
}

/* Only the first `room` places may be taken. */
__noinline int track_throttle(uint64_t entity, uint32_t cpu, uint32_t room)
{
	struct cpu_throttles *all = bpf_map_lookup_elem(&throttles, &cpu);
	uint32_t number = 0;

	if (!has_quotas() || !all)
		return 0;
	for (int i = 0; i < THROTTLES_PER_CPU; i++)
		if (all->items[i].entity == entity)
			return 0;
	while (number < THROTTLES_PER_CPU && number < room &&
	       __sync_val_compare_and_swap(&all->items[number].entity, 0, entity))
		number++;
	if (number >= room) {
		if (room == THROTTLES_PER_CPU)
			count_lost_note();
		return 0;
	}
	return begin_throttle(cpu, number);
}

/* Tracks the throttled cgroups above an entity. */
__noinline int find_throttles_above(uint64_t address, uint32_t cpu, uint32_t room)
{
	const struct sched_entity *entity = (const void *)address;

	for (int depth = 0; has_quotas() && depth < CGROUP_DEPTH; depth++) {
		entity = BPF_CORE_READ(entity, parent);
		if (!entity)
			break;
		if (is_throttled((uint64_t)entity))
			track_throttle((uint64_t)entity, cpu, room);
	}
	return 0;
}

static __always_inline void find_throttles(uint64_t task, uint32_t cpu, uint32_t room)
{
	find_throttles_above(task + bpf_core_field_offset(struct task_struct, se), cpu, room);
}

/*
 * A cgroup is let go when its quota is refilled, or later if the kernel's total says so: the timer
 * can be late. Where no refill explains it, or where an idle CPU would have run the threads at
 * once, it happened just now.
 */
static __always_inline uint64_t end_of_throttle(const struct throttle *throttle,
                                                const struct cfs_rq *queue, bool idle)
{
	uint64_t period = BPF_CORE_READ(queue, tg, cfs_bandwidth.period) ?: 1;
	uint64_t now = bpf_ktime_get_boot_ns(), since = throttle->certain_until;
	uint64_t refill =
		since + period - (since % period + period - next_refill(queue) % period) % period;
	uint64_t counted = throttle->origin ? throttle->origin + total_throttled(queue) : 0;
	uint64_t end = counted > refill ? counted : refill;

	return idle || end > now ? now : end;
}

static __always_inline void end_throttle(struct throttle *throttle, uint64_t entity, uint32_t index,
                                         uint32_t number)
{
	struct probe_cpu *cpu = cpu_at(index);
	uint32_t tid = ONCE(cpu->current_tid);
	uint64_t time = end_of_throttle(throttle, queue_of(entity), !tid);

	if (__sync_val_compare_and_swap(&throttle->entity, entity, 0) != entity)
		return;
	if (ONCE(cpu->parked) && !__sync_lock_test_and_set(&cpu->holding, 1))
		__sync_fetch_and_add(&cpu->waiters, 1);
	__sync_fetch_and_add(&cpu->throttles, -1);

	uint32_t occupant = mention_at(ONCE(cpu->current), tid, time);
	struct note_head *note = note_begin(NOTE_UNTHROTTLE, 0, sizeof(*note));

	if (!note)
		return;
	note->time = time;
	note->cpu = index;
	note->other = number;
	note->occupant = occupant;
	note_end(note);
}

__noinline int check_throttle(uint32_t cpu, uint32_t number)
{
	struct throttle *throttle = throttle_at(cpu, number);
	uint64_t entity = throttle ? ONCE(throttle->entity) : 0;

	if (!has_quotas() || !entity)
		return 0;
	if (is_throttled(entity)) {
		see_throttled(throttle, queue_of(entity));
		if (throttle->epoch != throttle_epoch)
			announce_throttle(throttle, cpu, number, queue_of(entity));
	} else {
		end_throttle(throttle, entity, cpu, number);
		/* An ancestor may have used up its own quota meanwhile. */
		find_throttles_above(entity, cpu, THROTTLES_PER_CPU / 2);
	}
	return 1;
}

__noinline int check_every_throttle(uint32_t cpu)
{
	int left = (int)ONCE(cpu_at(cpu)->throttles);

	for (uint32_t number = 0; number < THROTTLES_PER_CPU && left > 0; number++)
		left -= check_throttle(cpu, number);
	return 0;
}

static __always_inline void check_throttles(const struct probe_cpu *cpu, uint32_t index)
{
	if (unlikely(ONCE(cpu->throttles)))
		check_every_throttle(index);
}

/* The parked threads that were let go have all run, or have left. */
static __always_inline void end_holding(struct probe_cpu *cpu)
{
	if (unlikely(cpu->holding) && !ONCE(cpu->parked) &&
	    __sync_lock_test_and_set(&cpu->holding, 0))
		__sync_fetch_and_add(&cpu->waiters, -1);
}

/* Since 6.18 a task runs on until it would leave the kernel, and only then does cpu.stat count. */
static __always_inline bool is_held_back(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->throttled))
		return task->throttled;
	return has_quotas() && task->se.cfs_rq->throttle_count && task->prio >= PRIORITY_FIRST_FAIR;
}

/* Before 6.18, a task that is woken into a throttled cgroup does not run first. */
SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	if (is_selected(task) && is_held_back(task))
		find_throttles(address_of(task), task_cpu(task), THROTTLES_PER_CPU);
	return 0;
}
