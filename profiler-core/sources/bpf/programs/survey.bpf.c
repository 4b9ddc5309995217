// SPDX-License-Identifier: GPL-2.0
/* Runs once, to learn what the loader cannot find out from user space. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "records.h"

char LICENSE[] SEC("license") = "GPL";

/* Under confidentiality lockdown this is refused, as it reads kernel memory. */
SEC("syscall") int survey(struct raw_survey *result)
{
	char name[] = "preempt_dynamic_mode", swap_name[] = "swap_info";
	__u64 address = 0;
	int mode = -1;

	if (!bpf_kallsyms_lookup_name(name, sizeof(name), 0, &address) &&
	    bpf_probe_read_kernel(&mode, sizeof(mode), (void *)address))
		mode = -1;
	result->pid = bpf_get_current_pid_tgid() >> 32;
	result->preempt_mode = mode;
	if (!bpf_kallsyms_lookup_name(swap_name, sizeof(swap_name), 0, &address))
		result->swap_areas = address;
	return 0;
}

SEC("syscall") int find_symbol(struct raw_symbol *symbol)
{
	struct raw_symbol copy = *symbol;

	bpf_kallsyms_lookup_name(copy.name, sizeof(copy.name), 0, &copy.address);
	symbol->address = copy.address;
	return 0;
}
