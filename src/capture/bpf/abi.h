/* What the probe and the recorder share. */
#pragma once

#include "base/units.h"
#include "capture/bpf/automaton.h"
#include "model/event.h"

enum {
	PROBE_CPUS = 1024,
	BITMAP_WORDS = (1 << TID_BITS) / 64,
	PROGRAM_NAME_SIZE = 64,
	ARGV0_SIZE = 256,
	CGROUP_PATH_SIZE = 512,
	/* The most that one text of a note takes: the longest name of a cgroup. */
	TEXT_SIZE = 256,
	STACK_DEPTH = 32,
	SYMBOL_SIZE = 128,
	THROTTLES_PER_CPU = 32,
	USERS_MAX = 16,
};

/*
 * Records name a task by a key made from its address. A tid would not do: an exec can swap two of
 * them, and a task that has been reaped can run again after its tid has gone to another.
 */
enum {
	KEY_NONE,
	KEY_IDLE
};

/* The first three are also event kinds. A loss record says that the ring is full from here on. */
enum {
	RECORD_LOSS = EVENT_MIGRATE + 1
};

/* Switches, wakeups and migrations, in a ring for each CPU. */
struct record {
	uint64_t time;
	uint32_t task;
	/* The next task, the waker, or the CPU that a migration leaves. */
	uint32_t other;
	union {
		struct __attribute__((packed)) {
			uint32_t occupant;
			uint16_t target;
		};
		struct {
			uint8_t state;
			/* The low bits of the kernel's counts, in which a missed switch shows. */
			uint8_t voluntary, involuntary;
			/* One more than the kernel's, which start at -1. */
			uint8_t priority, other_priority;
			/* The other task's is in the upper half. */
			uint8_t policies;
		};
	};
	uint8_t kind, flags;
};

#define CACHE_LINE __attribute__((aligned(64)))

struct probe_cpu {
	/* Other CPUs use this line when they queue a selected thread here. */
	CACHE_LINE uint64_t current;
	uint32_t current_tid;
	/* Selected threads that wait here. Those that a quota holds back count apart. */
	uint32_t waiters, parked;
	/* Of cgroups that are throttled here. */
	uint32_t throttles;
	/* 1 while `waiters` has one more, for parked threads that have been let go. */
	uint32_t holding;

	/* Only this CPU writes this line. `head` and `tail` count records from `ring_start`. */
	CACHE_LINE uint32_t head;
	/* Records fit without a look at the tail until the head is here. */
	uint32_t limit;
	uint32_t ring_start;
	/* A record has, or is about to get, its time but is not published. */
	uint8_t writing;
	uint8_t losing;
	uint64_t lost, lost_switches;
	uint64_t preempt_count_address;
	uint64_t scratch;
	uint64_t clock_offset, anchored_at;

	/* When the interrupt that is being served began, or 0. */
	CACHE_LINE uint64_t hardirq_since;
	uint64_t softirq_since;
	/* The long notes that are being written. */
	uint32_t drafts;

	/* Only the recorder writes this line. */
	CACHE_LINE uint32_t tail;
};

/* Everything else is rare, and goes through one ring buffer that switches cannot crowd. */
enum note_kind {
	/* These begin with a long note: a task is described in full. */
	NOTE_TASK,
	NOTE_EXEC,
	/* Its whole process has moved to its cgroup. */
	NOTE_PROCESS_MOVED,
	NOTE_FOUND,

	/* A new task, which has the program and the cgroup of `other`. */
	NOTE_BIRTH,
	/* The same for one that has been selected in mid-life, with its state. */
	NOTE_JOINED,
	NOTE_RENAME,

	/* These have only a head. */
	NOTE_GONE,
	NOTE_OCCUPANT,
	/* A switch from `other`, and a wakeup, that the kernel did not report at the time. */
	NOTE_ARRIVAL,
	NOTE_QUEUED,
	/* `other` is the number of the throttle among those of `cpu`. */
	NOTE_UNTHROTTLE,
	/* `other` is the uid, or the event's amount. */
	NOTE_USER,
	NOTE_INTERRUPT,
	NOTE_CPU_IDLE,
	NOTE_CPU_FREQUENCY,
	/* It only wakes the recorder. */
	NOTE_NUDGE,

	/* A long note, and a stack note. */
	NOTE_THROTTLE,
	NOTE_STACK,
};

struct note_head {
	uint64_t time;
	uint8_t kind, state, flags;
	/* It happened at some unknown instant before `time`. */
	uint8_t untimed;
	uint32_t key, other, occupant;
	uint32_t cpu;
};

struct note {
	struct note_head head;
	uint8_t selected, kernel_thread, policy;
	int16_t priority;
	uint32_t threads;
	uint32_t uid;
	uint64_t born;
	/* In the initial pid namespace, by which the bitmaps are indexed. */
	int32_t global_pid, global_tid;
	int32_t pid, tid, inner_pid, inner_tid;
	char name[TASK_NAME_SIZE], process[TASK_NAME_SIZE];
};

/* One after the other, each with its zero. A path is its names, innermost first, and then "". */
struct texts {
	uint32_t size;
	char bytes[PROGRAM_NAME_SIZE + ARGV0_SIZE + 2 * (CGROUP_PATH_SIZE + TEXT_SIZE) + TEXT_SIZE];
};

/*
 * A task's texts are its program, its argv[0] after an exec, its cgroup and, only if the CPU
 * controller has a hierarchy of its own, its cgroup there. A throttle has just its cgroup.
 */
struct long_note {
	struct note note;
	struct texts texts;
};

/* `head.other` is the count of return addresses. */
struct stack_note {
	struct note_head head;
	uint64_t addresses[STACK_DEPTH];
};

/* Fixed when the probe is loaded, so that the verifier removes the code that is not needed. */
struct probe_settings {
	uint32_t ring_records;
	uint32_t notes_size;
	/* The inode of the recorder's pid namespace. */
	uint32_t pid_namespace;
	uint8_t everything, inherit, all_switches;
	uint8_t irqs;
	/* Whether there is any pattern for each subject. */
	uint8_t has_patterns[SUBJECT_COUNT];
	uint32_t user_count, users[USERS_MAX];
	uint8_t switch_has_state, has_direct_reads, has_preemptible_hooks;
	/* 0 where the preempt count cannot be read. */
	uint32_t hardirq_mask;
	/* On x86: from a CPU's run queue to its preempt count. */
	int64_t preempt_count_offset;
};

enum census_mode {
	/* Describe every task, and change nothing. */
	CENSUS_ALL,
	/* Select the threads of selected processes, and count the waiters among them. */
	CENSUS_SELECT,
	/* The same, and describe them with their states. */
	CENSUS_STATES,
	/* Give the stacks of those that are blocked. */
	CENSUS_STACKS,
};

/* What a census gives for a task, by its mode. */
union census_note {
	struct long_note task;
	struct stack_note stack;
};
