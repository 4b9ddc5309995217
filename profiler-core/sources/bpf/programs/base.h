/* SPDX-License-Identifier: GPL-2.0 */
/* What every program uses: reading kernel memory, writing records, and declaring hooks. */
#ifndef IOPRO_BPF_BASE_H
#define IOPRO_BPF_BASE_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "kernel_types.h"
#include "records.h"

const volatile struct raw_config config;
struct raw_state state;

#define PAGE_SHIFT	config.page_shift
#define PAGE_SIZE	(1ULL << PAGE_SHIFT)
#define SECTOR_SHIFT	9
#define PF_KTHREAD	0x00200000

/*
 * The verifier checks such a function once for each program, instead of once
 * for each call. It can only take and return numbers. Calls and bpf_loop()
 * callbacks nest at most 8 deep, and share 512 bytes of stack.
 */
#define __global __noinline

/* ---- Reading kernel memory ---- */

extern void *bpf_rdonly_cast(void *object, u32 type) __ksym __weak;

/* Makes a plain number of a pointer. The instruction does nothing on a little-endian CPU. */
static __always_inline u64 address_of(const void *pointer)
{
	u64 address = (u64)pointer;

	asm("%0 = le64 %0" : "+r"(address));
	return address;
}

#define offset_in(type, field)	__builtin_preserve_field_info(((type *)0)->field, 0)
#define outer(pointer, type, field) ((type *)(address_of(pointer) - offset_in(type, field)))
#define is_error(address)	((u64)(address) >= (u64)-4095)

/* These three give 0 for an address that cannot be read. PEEK works on anything, slowly. */
#define PEEK_AT(pointer)							\
({										\
	typeof(*(pointer)) __value;						\
										\
	bpf_probe_read_kernel(&__value, sizeof(__value), pointer);		\
	barrier_var(__value);							\
	__value;								\
})
#define PEEK(pointer, field) PEEK_AT(&((typeof(pointer))address_of(pointer))->field)

#define CAST(pointer) \
	((typeof(pointer))bpf_rdonly_cast(pointer, bpf_core_type_id_kernel(typeof(*(pointer)))))

/* GET is quick on kernels that can cast, but not for the types of a module. */
#define GET(pointer, field)							\
({										\
	typeof(pointer) __pointer = (pointer);					\
	typeof(__pointer->field) __field;					\
										\
	if (config.can_cast) {							\
		__field = CAST(__pointer)->field;				\
		barrier_var(__field);						\
	} else {								\
		__field = PEEK(__pointer, field);				\
	}									\
	__field;								\
})

/*
 * For the current task and for a tracepoint's arguments, before following a
 * pointer in them. The verifier would search all of BTF for each such step.
 */
#define UNTRUSTED(pointer) (config.can_cast ? CAST(pointer) : (pointer))

static __always_inline struct task_struct *current_task(void)
{
	return bpf_get_current_task_btf();
}

static __always_inline bool is_on_own_stack(u64 address)
{
	struct task_struct *task = current_task();

	return address >= address_of(task->stack) &&
	       address < address_of((void *)bpf_task_pt_regs(task));
}

static __always_inline u64 smaller(u64 a, u64 b)
{
	return a < b ? a : b;
}

/*
 * Older verifiers check a bpf_loop() callback with the values of its first
 * pass alone, and drop the branches which those rule out. So a loop's state
 * starts from this instead of from a constant.
 */
static __always_inline u64 opaque_zero(void)
{
	return *(volatile u64 *)&state.zero;
}

/* ---- Writing records ---- */

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct raw_chunk));
} chunks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct raw_cpu));
} cpus SEC(".maps");

static __always_inline struct raw_cpu *this_cpu(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&cpus, &cpu);
}

static __always_inline u64 take_chunk(void)
{
	u64 claimed = __sync_fetch_and_add(&state.chunks_claimed, 1);

	if (claimed < *(volatile u64 *)&state.chunks_freed + config.chunks)
		return __sync_fetch_and_add(&state.chunks_taken, 1) % config.chunks << 32;
	__sync_fetch_and_add(&state.chunks_claimed, -1);
	return RAW_NO_CHUNK;
}

/*
 * Gives this CPU a new chunk, with its first @bytes reserved, and returns the
 * cursor for those. Whoever takes a chunk out of a CPU's cursor closes it, so
 * this is safe against interrupts, preemption and the reader.
 */
__global u64 next_chunk(u64 bytes)
{
	struct raw_cpu *cpu = this_cpu();
	struct raw_chunk *chunk;
	u64 cursor, old;
	u32 index;

	if (!cpu)
		return RAW_NO_CHUNK;
	cursor = take_chunk();
	index = cursor >> 32;
	chunk = bpf_map_lookup_elem(&chunks, &index);
	if (chunk) {
		chunk->cpu = bpf_get_smp_processor_id();
	} else {
		__sync_fetch_and_add(&state.dropped, 1);
		__sync_val_compare_and_swap(&state.full_since, 0, bpf_ktime_get_ns());
	}

	old = __sync_lock_test_and_set(&cpu->cursor, cursor + bytes);
	index = old >> 32;
	chunk = bpf_map_lookup_elem(&chunks, &index);
	if (chunk)
		__sync_lock_test_and_set(&chunk->end, (u32)old | RAW_CHUNK_CLOSED);
	return cursor;
}

/*
 * Returns room that is all zeros, or NULL if the buffer is full. The clock is
 * read after the room is taken, so that once the reader has closed all chunks,
 * no record with an earlier time can follow.
 */
static __always_inline void *reserve(u32 bytes)
{
	struct raw_cpu *cpu = this_cpu();
	struct raw_chunk *chunk;
	struct raw_head *head;
	u64 cursor, offset;
	u32 index;

	if (!cpu)
		return NULL;
	cursor = __sync_fetch_and_add(&cpu->cursor, bytes);
	if ((u32)cursor > RAW_LAST_OFFSET || cursor >= RAW_NO_CHUNK)
		cursor = next_chunk(bytes);
	index = cursor >> 32;
	chunk = bpf_map_lookup_elem(&chunks, &index);
	offset = cursor & (RAW_CHUNK_BYTES - 8);
	barrier_var(offset);
	if (!chunk || offset > RAW_LAST_OFFSET)
		return NULL;
	head = (void *)chunk->records + offset;
	head->time = bpf_ktime_get_ns();
	head->tid = current_task()->pid;
	return head;
}

static __always_inline void publish(void *record, u32 bytes, u32 kind, u32 arg)
{
	u32 word = bytes | kind << 16 | arg << 24;

#if defined(__TARGET_ARCH_x86)
	/* x86 keeps stores in order. */
	barrier();
	*(volatile u32 *)record = word;
#else
	__sync_lock_test_and_set((u32 *)record, word);
#endif
}

#define RESERVE(record)			((record) = reserve(sizeof(*(record))))
#define PUBLISH(record, kind, arg)	publish(record, sizeof(*(record)), kind, arg)

/* A kind of record and its argument as one number, since functions take only five. */
#define TAG(kind, arg) ((kind) | (arg) << 8)

__global int put_pair(u32 tag, u64 first, u64 second, u64 value)
{
	struct raw_pair *record;

	if (!RESERVE(record))
		return 0;
	record->first = first;
	record->second = second;
	record->value = value;
	PUBLISH(record, tag & 0xff, tag >> 8);
	return 0;
}

/* Identifies one run of a hooked function among those that its thread is in. */
static __always_inline u32 frame_of(void *ctx)
{
	return (u32)address_of(ctx) | 1;
}

static __always_inline void leave_with(u32 kind, u32 frame, s64 result, u64 offset, u32 size)
{
	struct raw_leave *record;

	if (!RESERVE(record))
		return;
	record->frame = frame;
	record->result = result;
	record->offset = offset;
	record->size = size;
	PUBLISH(record, kind, 0);
}

static __always_inline s64 result_of(void *ctx)
{
	u64 result = 0;

	bpf_get_func_ret(ctx, &result);
	return result;
}

/* No result that is recorded needs more than 32 bits, and the upper ones of an int are junk. */
static __always_inline void leave(void *ctx)
{
	leave_with(RAW_LEAVE, frame_of(ctx), (s32)result_of(ctx), 0, 0);
}

/* ---- Declaring hooks ---- */

#define TIDS_PER_ROW 4096

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 4 * 1024 * 1024 / TIDS_PER_ROW);	/* PID_MAX_LIMIT */
	__uint(key_size, sizeof(u32));
	__uint(value_size, TIDS_PER_ROW * sizeof(u32));
} claims SEC(".maps");

/*
 * The kernel skips a program that is already running on the CPU, as it is when
 * it was interrupted or preempted. So such programs are attached several times,
 * and the first copy that gets to run handles the event.
 *
 * A claim holds a hook's number and a bit for each copy that has run since it
 * was last handled. A copy that finds its own bit set is in a new event.
 * Returns whether this copy is to handle it.
 */
__global int claim(u64 stack_address, u32 hook, u32 class)
{
	u32 tid = current_task()->pid, row = tid / TIDS_PER_ROW, mine = 1 << config.copy, *claim;
	struct raw_cpu *cpu = this_cpu();
	bool first;

	if (!cpu)
		return false;
	if (class == RAW_HOOK_END && (!tid || !is_on_own_stack(stack_address))) {
		/* Interrupts that nest lie at different depths of the interrupt stack. */
		claim = &cpu->interrupt_claims[(stack_address >> 7) & 255];
	} else {
		claim = bpf_map_lookup_elem(&claims, &row);
		if (!claim)
			return false;
		claim += tid % TIDS_PER_ROW;
	}
	first = *claim >> 8 != hook || *claim & mine;
	*claim = (first ? hook << 8 : *claim) | mine;
	barrier_var(class);
	if (config.copy ? first : !first)
		__sync_fetch_and_add(&cpu->stood_in[class & 1], config.copy ? 1 : -1);
	return first;
}

/*
 * The loader reads the section's name. @feature is a row of its table, which
 * is recorded only if all its hooks attach. @place is the kernel's function or
 * tracepoint, or several names for it with | between them. In a name, "sys_"
 * stands for the architecture's wrapper of a system call.
 */
#define HOOK(name, feature, how, place, class)					\
	static __always_inline void do_##name(u64 *ctx);			\
	SEC("iopro/" feature "/" how "/" place) int name(u64 *ctx)		\
	{									\
		if ((class == RAW_HOOK_END || config.all_have_standby) &&	\
		    !claim(address_of(ctx), __COUNTER__ + 1, class))		\
			return 0;						\
		if (state.enabled)						\
			do_##name(ctx);						\
		return 0;							\
	}									\
	static __always_inline void do_##name(u64 *ctx)

#define ON_ENTRY(name, feature, place)	HOOK(name, feature, "entry", place, RAW_HOOK_TASK)
#define ON_EXIT(name, feature, place)	HOOK(name##_exit, feature, "exit", place, RAW_HOOK_TASK)
#define ON_EVENT(name, feature, place)	HOOK(name, feature, "event", place, RAW_HOOK_TASK)

/* The loader knows these by the start of their names. */
#define ON_END_ENTRY(name, feature, place) HOOK(end_##name, feature, "entry", place, RAW_HOOK_END)
#define ON_END_EVENT(name, feature, place) HOOK(end_##name, feature, "event", place, RAW_HOOK_END)

/* The body that follows runs at the function's entry, and its return is a RAW_LEAVE. */
#define AROUND(name, feature, place)						\
	ON_EXIT(name, feature, place) { leave(ctx); }				\
	ON_ENTRY(name, feature, place)

#define ARG(type, number) ((type)ctx[number])

#endif /* IOPRO_BPF_BASE_H */
