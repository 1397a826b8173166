/*
 * The few kernel types that the probe reads. libbpf finds each field in the running kernel by its
 * name, so their order and their neighbours do not matter here.
 */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "capture/bpf/abi.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ONCE(lvalue) (*(volatile typeof(lvalue) *)&(lvalue))

enum {
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED = 0x4,
	TASK_TRACED = 0x8,
	TASK_PARKED = 0x40,
	TASK_DEAD = 0x80,
	TASK_WAKING = 0x200,
	TASK_NOLOAD = 0x400,
	TASK_NEW = 0x800,
	TASK_FROZEN = 0x8000,

	PF_EXITING = 0x4,
	PF_KTHREAD = 0x200000,
	CLONE_THREAD = 0x10000,
	SERVING_SOFTIRQ = 0x100,
	PID_NAMESPACE_DEPTH = 32,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

struct refcount_struct {
	atomic_t refs;
};

struct qspinlock {
	uint8_t locked;
};

struct raw_spinlock {
	struct qspinlock raw_lock;
};

struct thread_info {
	uint32_t cpu;
	uint64_t preempt_count;
};

struct rq {
	uint64_t clock;
};

struct sched_info {
	uint64_t last_arrival, last_queued;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	int64_t runtime_remaining;
	int throttled;
	int throttle_count;
	uint64_t throttled_clock, throttled_clock_self_time, throttled_clock_pelt_time;
};

struct sched_entity {
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq, *my_q;
	unsigned char sched_delayed;
};

struct hrtimer {
	int64_t _softexpires;
};

struct cfs_bandwidth {
	int64_t period;
	uint64_t quota;
	int64_t hierarchical_quota;
	struct hrtimer period_timer;
};

struct list_head {
	struct list_head *next;
};

struct kernfs_node {
	const char *name;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

enum cgroup_subsys_id {
	cpu_cgrp_id
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct task_group {
	struct cgroup_subsys_state css;
	struct cfs_bandwidth cfs_bandwidth;
};

struct cgroup_namespace {
	struct css_set *root_cset;
};

struct nsproxy {
	struct cgroup_namespace *cgroup_ns;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
};

struct path {
	struct dentry *dentry;
};

struct file {
	struct path f_path;
};

struct mm_struct {
	unsigned long arg_start;
	struct file *exe_file;
};

struct linux_binprm {
	const char *filename, *interp;
};

typedef struct {
	uint32_t val;
} kuid_t;

struct cred {
	kuid_t euid;
};

struct signal_struct {
	int nr_threads;
	struct list_head thread_head;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	/* Before 5.16. */
	unsigned int cpu;
	int on_rq;
	int prio;
	struct sched_entity se;
	struct task_group *sched_task_group;
	/* Since 6.18. */
	bool throttled;
	unsigned int policy;
	struct sched_info sched_info;
	struct mm_struct *mm;
	int exit_state;
	unsigned int in_iowait : 1;
	unsigned int frozen : 1;
	int pid, tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	struct nsproxy *nsproxy;
	unsigned long nvcsw, nivcsw;
	uint64_t start_boottime, self_exec_id;
	const struct cred *real_cred;
	char comm[TASK_NAME_SIZE];
	struct signal_struct *signal;
	struct raw_spinlock pi_lock;
	struct css_set *cgroups;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

/* Since 6.2: makes an address readable without a helper call. */
extern void *bpf_rdonly_cast(const void *address, uint32_t type) __ksym __weak;

/* Since 6.10. */
extern void bpf_preempt_disable(void) __ksym __weak;
extern void bpf_preempt_enable(void) __ksym __weak;
