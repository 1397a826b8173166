/* The hooks of --irqs and --power. The recorder attaches each to every tracepoint of its kind. */
#pragma once

#include "capture/bpf/probe/spares.h"

/* Only time that a selected thread could have had is kept. */
static __always_inline void note_interrupt(const struct probe_cpu *cpu, uint64_t since,
                                           uint64_t now, uint8_t kind)
{
	if (since && (is_watched(cpu) || bit_test(selected_threads, cpu->current_tid)))
		note_amount(NOTE_INTERRUPT, bpf_get_smp_processor_id(), (uint32_t)(now - since),
		            kind);
}

/* A soft interrupt that a hard one interrupts counts as two, so that no time counts twice. */
SEC("raw_tp")
int on_hardirq_entry(void *context)
{
	struct probe_cpu *cpu = cpu_at(bpf_get_smp_processor_id());

	cpu->hardirq_since = bpf_ktime_get_boot_ns();
	note_interrupt(cpu, cpu->softirq_since, cpu->hardirq_since, EVENT_SOFTIRQ);
	return 0;
}

SEC("raw_tp")
int on_hardirq_exit(void *context)
{
	struct probe_cpu *cpu = cpu_at(bpf_get_smp_processor_id());
	uint64_t now = bpf_ktime_get_boot_ns();

	note_interrupt(cpu, cpu->hardirq_since, now, EVENT_HARDIRQ);
	cpu->hardirq_since = 0;
	if (cpu->softirq_since)
		cpu->softirq_since = now;
	return 0;
}

SEC("raw_tp")
int on_softirq_entry(void *context)
{
	cpu_at(bpf_get_smp_processor_id())->softirq_since = bpf_ktime_get_boot_ns();
	return 0;
}

SEC("raw_tp")
int on_softirq_exit(void *context)
{
	struct probe_cpu *cpu = cpu_at(bpf_get_smp_processor_id());
	uint64_t since = __sync_lock_test_and_set(&cpu->softirq_since, 0);

	note_interrupt(cpu, since, bpf_ktime_get_boot_ns(), EVENT_SOFTIRQ);
	return 0;
}

/* Leaving idle is state -1. */
SEC("raw_tp")
int BPF_PROG(on_cpu_idle, uint32_t state, uint32_t cpu)
{
	note_amount(NOTE_CPU_IDLE, cpu, state + 1, 0);
	return 0;
}

SEC("raw_tp")
int BPF_PROG(on_cpu_frequency, uint32_t khz, uint32_t cpu)
{
	forbid_preemption();
	note_amount(NOTE_CPU_FREQUENCY, cpu, khz, 0);
	allow_preemption();
	return 0;
}
