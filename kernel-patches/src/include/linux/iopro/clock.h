/* SPDX-License-Identifier: GPL-2.0 */
/* Ticks: the CPU's counter where the kernel trusts it, else monotonic nanoseconds. */
#ifndef _LINUX_IOPRO_CLOCK_H
#define _LINUX_IOPRO_CLOCK_H

#include <linux/iopro/cold.h>
#include <linux/jump_label.h>
#include <linux/timekeeping.h>

DECLARE_STATIC_KEY_FALSE(iopro_ns_clock);

#ifdef CONFIG_X86
#include <asm/msr.h>
#include <asm/tsc.h>

#define iopro_counter()			rdtsc()
#define iopro_counter_ordered()		rdtsc_ordered()
#define iopro_counter_rate()		(tsc_khz * 1000ULL)
#define iopro_counter_is_trusted()	(tsc_khz && !check_tsc_unstable())
#else
#include <asm/arch_timer.h>

#define iopro_counter()			read_sysreg(cntvct_el0)
#define iopro_counter_ordered()		__arch_counter_get_cntvct()
#define iopro_counter_rate()		((u64)arch_timer_get_rate())

/* An erratum may affect only some of the cores, but all of them must use the same clock. */
static inline bool iopro_counter_is_trusted(void)
{
	const struct arch_timer_erratum_workaround *workaround;
	int cpu;

	if (!IS_ENABLED(CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND))
		return true;
	for_each_possible_cpu(cpu) {
		workaround = READ_ONCE(per_cpu(timer_unstable_counter_workaround, cpu));
		if (workaround && workaround->read_cntvct_el0)
			return false;
	}
	return true;
}
#endif

__iopro_cold u64 iopro_ns_ticks(void);

static __always_inline u64 iopro_ticks(void)
{
	if (static_branch_unlikely(&iopro_ns_clock))
		return iopro_cold_call(iopro_ns_ticks);
	return iopro_counter();
}

#endif /* _LINUX_IOPRO_CLOCK_H */
