/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The programs that serve the groups of groups.h. Each is a kprobe session, which
 * runs at both the entry and the exit of a function. It copies the arguments,
 * and runs that function's hook on them.
 */
#ifndef IOPRO_BPF_DISPATCH_H
#define IOPRO_BPF_DISPATCH_H

#include "base.h"
#include "groups.h"

#define IF_ENTRY_ENTRY(...)	__VA_ARGS__
#define IF_ENTRY_BOTH(...)	__VA_ARGS__
#define IF_ENTRY_EVENT(...)	__VA_ARGS__
#define IF_ENTRY_EXIT(...)
#define IF_EXIT_ENTRY(...)
#define IF_EXIT_BOTH(...)	__VA_ARGS__
#define IF_EXIT_EVENT(...)
#define IF_EXIT_EXIT(...)	__VA_ARGS__

/* An event is caught in its __traceiter_ function, which takes one argument before the event's. */
enum { FIRST_OF_ENTRY, FIRST_OF_BOTH = 0, FIRST_OF_EXIT = 0, FIRST_OF_EVENT = 1 };

/* The words come from memory, so that each hook loads only those that it uses. */
#define RUN(name, sides, hook)							\
	case RAW_GROUPED_##name##_##sides: {					\
		u64 ctx[CTX_WORDS];						\
										\
		copy_words(ctx, words, FIRST_OF_##sides);			\
		hook(ctx);							\
		if (ctx[CTX_SPARES_EXIT])					\
			goto over;						\
		break;								\
	}

#define RUN_ENTRY(name, sides)	IF_ENTRY_##sides(RUN(name, sides, do_##name))
#define RUN_EXIT(name, sides)	IF_EXIT_##sides(RUN(name, sides, do_##name##_exit))

static __always_inline void copy_words(u64 *to, const u64 *from, int first_argument)
{
	int word;

#pragma unroll
	for (word = first_argument; word < RAW_MOST_ARGUMENTS; word++)
		to[word - first_argument] = from[word];
	to[CTX_FRAME] = from[CTX_FRAME];
	to[CTX_RESULT] = from[CTX_RESULT];
	to[CTX_SPARES_EXIT] = false;
}

_Static_assert(RAW_GROUPED_COUNT <= 256, "a function's number must fit a byte");

/* The start of struct pt_regs, which is part of the ABI. */
struct registers {
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, cs, flags;
	u64 sp;
};

/* What a function's exit needs of its entry, when the registers have long been reused. */
struct session {
	u64 key;	/* 0 if it is free */
	u64 words[CTX_RESULT + 1];
};

#define SESSION_BITS	14
#define SESSION_TRIES	16

static struct session sessions[(1 << SESSION_BITS) + SESSION_TRIES];
struct raw_functions functions;

/* Returns the index of the session with this key plus 1, or 0. */
__global u64 find_session(u64 key, u32 begins)
{
	u64 first = mix(0, key) >> (64 - SESSION_BITS), index, found;
	int try;

#pragma nounroll
	for (try = 0; try < SESSION_TRIES; try++) {
		index = first + try;
		found = begins ? __sync_val_compare_and_swap(&sessions[index].key, 0, key) :
				 sessions[index].key;
		if (found == key || (begins && !found))
			return index + 1;
	}
	/* This makes the loader count a skipped run. */
	__sync_fetch_and_add(&this_cpu()->stood_in[RAW_HOOK_TASK], -1);
	return 0;
}

/* A number that no other run of the function has at this time. */
static __always_inline u64 run_of(struct registers *regs, bool begins)
{
	struct task_struct *task;

	if (config.has_rethooks)
		return regs->sp - (begins ? 0 : sizeof(u64));
	/* The graph tracer does not give the stack pointer at an exit in all versions. */
	task = current_task();
	return address_of(task) + task->curr_ret_depth;
}

static __always_inline struct session *session_of(u64 run, u32 number, bool begins)
{
	u64 index = find_session(run << 8 | number, begins) - 1;

	barrier_var(index);
	if (index >= sizeof(sessions) / sizeof(*sessions))
		return NULL;
	barrier_var(index);
	return &sessions[index];
}

static __always_inline void save_entry(struct session *session, struct registers *regs)
{
	u64 sp = regs->sp;
	/* A function that another has jumped to lies at the same place, but must seem deeper. */
	bool jumped_to = page_word((void *)sp, 0) == functions.return_trampoline;

	session->words[0] = regs->di;
	session->words[1] = regs->si;
	session->words[2] = regs->dx;
	session->words[3] = regs->cx;
	session->words[4] = regs->r8;
	session->words[5] = regs->r9;
	session->words[CTX_FRAME] = sp - 2 * jumped_to;
}

/* At the entry, the instruction pointer is just past the call of the kernel's tracer. */
#define PROLOGUE_BYTES 16

enum { HAS_EXIT_ENTRY = false, HAS_EXIT_EVENT = false, HAS_EXIT_BOTH = true, HAS_EXIT_EXIT = true };

#define HAS_EXIT(name, sides)	HAS_EXIT_##sides,
#define HAVE_EXITS(group)	RAW_GROUP_##group(HAS_EXIT)

/* By enum raw_grouped. */
const volatile __u8 has_exit[256] SEC(".rodata.exits") = { false, RAW_GROUPS(HAVE_EXITS) };

/* At the entry, returning 1 spares the run at the exit. */
#define SESSION(group)								\
	SEC("iopro-session/" #group) int group##_session(struct registers *regs) \
	{									\
		u64 function = bpf_get_func_ip(regs), *words;			\
		u32 number = functions.numbers[RAW_FUNCTION_PLACE(&functions, function)]; \
		bool begins = regs->ip - function < PROLOGUE_BYTES;		\
		struct session *session = session_of(run_of(regs, begins), number, begins); \
										\
		if (!session)							\
			return 1;						\
		words = session->words;						\
		if (begins) {							\
			save_entry(session, regs);				\
			barrier();						\
			switch (state.enabled ? number : RAW_GROUPED_NONE) {	\
				RAW_GROUP_##group(RUN_ENTRY)			\
			}							\
			if (has_exit[number])					\
				return 0;					\
		} else {							\
			words[CTX_RESULT] = regs->ax;				\
			switch (state.enabled ? number : RAW_GROUPED_NONE) {	\
				RAW_GROUP_##group(RUN_EXIT)			\
			}							\
		}								\
over:										\
		barrier();							\
		session->key = 0;						\
		return 1;							\
	}

RAW_GROUPS(SESSION)

#endif /* IOPRO_BPF_DISPATCH_H */
