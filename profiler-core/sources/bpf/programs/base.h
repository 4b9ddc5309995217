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

const volatile struct raw_config config SEC(".rodata.config");
_Alignas(64) struct raw_state state;
_Alignas(64) struct raw_cpu cpus[RAW_MOST_CPUS];

/* For each standby copy, the loader moves the address of this array on by one element. */
const volatile __u32 copy_numbers[RAW_MOST_COPIES] SEC(".rodata.copies") = { 0, 1, 2 };
#define THIS_COPY	copy_numbers[0]
#define SESSION_COPY	RAW_MOST_COPIES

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

/* PEEK and GET give 0 for an address that cannot be read. PEEK works on anything, slowly. */
#define PEEK_AT(pointer)							\
({										\
	typeof(*(pointer)) __value;						\
										\
	bpf_probe_read_kernel(&__value, sizeof(__value), pointer);		\
	barrier_var(__value);							\
	__value;								\
})
#define PEEK(pointer, field) PEEK_AT(&((typeof(pointer))address_of(pointer))->field)

/*
 * GET(inode, i_sb, s_magic) follows a chain of fields. It is quick on kernels
 * that can cast, but does not work for the types of a module. The programs are
 * compiled with and without CAN_CAST, as the verifier is slow to drop dead code.
 *
 * UNTRUSTED is for the current task and for a tracepoint's arguments, before
 * following a pointer in them. The verifier would search all of BTF for each
 * such step.
 */
#if CAN_CAST
extern void *bpf_rdonly_cast(void *object, u32 type) __ksym;

#define CAST(pointer) \
	((typeof(pointer))bpf_rdonly_cast(pointer, bpf_core_type_id_kernel(typeof(*(pointer)))))
#define FOLLOW(pointer, ...)	___arrow(CAST(pointer), __VA_ARGS__)
#define UNTRUSTED(pointer)	CAST(pointer)
#else
#define FOLLOW(pointer, ...)	BPF_CORE_READ(((typeof(pointer))address_of(pointer)), __VA_ARGS__)
#define UNTRUSTED(pointer)	(pointer)
#endif

#define GET(pointer, ...)							\
({										\
	typeof(pointer) __pointer = (pointer);					\
	__auto_type __field = FOLLOW(__pointer, __VA_ARGS__);			\
										\
	barrier_var(__field);							\
	__field;								\
})

static __always_inline struct task_struct *current_task(void)
{
	return bpf_get_current_task_btf();
}

static __always_inline bool is_on_stack_of(struct task_struct *task, u64 address)
{
	return address >= address_of(task->stack) &&
	       address < address_of((void *)bpf_task_pt_regs(task));
}

static __always_inline bool is_on_own_stack(u64 address)
{
	return is_on_stack_of(current_task(), address);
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

/* ---- A hooked function's arguments ---- */

/*
 * A hook's @ctx is the kernel's array of arguments. Where one program serves
 * many hooks (see dispatch.h), it is a copy with plain numbers, and these after.
 */
enum { CTX_FRAME = RAW_MOST_ARGUMENTS, CTX_RESULT, CTX_SPARES_EXIT, CTX_WORDS };

/* The compiler knows the answer, since only a copy has a size that it can see. */
static __always_inline bool is_dispatched(u64 *ctx)
{
	return CAN_CAST && __builtin_object_size(ctx, 0) == CTX_WORDS * sizeof(u64);
}

/* The verifier allows no direct load of a pointer to a number in some kernels. */
static __always_inline u64 argument(u64 *ctx, int number)
{
	u64 value = 0;

	if (is_dispatched(ctx))
		return ctx[number];
	bpf_get_func_arg(ctx, number, &value);
	return value;
}

/* A dispatched hook must take a module's type with MODULE_ARG, and read it with PEEK. */
#define ARG(type, number) (is_dispatched(ctx) ? UNTRUSTED((type)ctx[number]) : (type)ctx[number])
#define MODULE_ARG(type, number) ((type)address_of((void *)ctx[number]))

static __always_inline s64 result_of(u64 *ctx)
{
	u64 result = 0;

	if (is_dispatched(ctx))
		return ctx[CTX_RESULT];
	bpf_get_func_ret(ctx, &result);
	return result;
}

static __always_inline u64 stack_address_of(u64 *ctx)
{
	return is_dispatched(ctx) ? ctx[CTX_FRAME] : address_of(ctx);
}

/* Identifies one run of a hooked function among those that its thread is in. */
static __always_inline u32 frame_of(u64 *ctx)
{
	return stack_address_of(ctx) | 1;
}

/* A session can follow only so many calls at once, and a read of a socket may last for days. */
static __always_inline void spare_exit(u64 *ctx)
{
	if (is_dispatched(ctx))
		ctx[CTX_SPARES_EXIT] = true;
}

/* ---- Writing records ---- */

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct raw_chunk));
} chunks SEC(".maps");

static __always_inline struct raw_cpu *this_cpu(void)
{
	return &cpus[bpf_get_smp_processor_id() % RAW_MOST_CPUS];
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
	u64 cursor = take_chunk(), old;
	u32 cpu = bpf_get_smp_processor_id() % RAW_MOST_CPUS, index = cursor >> 32;
	struct raw_chunk *chunk = bpf_map_lookup_elem(&chunks, &index);

	if (chunk) {
		chunk->cpu = cpu;
	} else {
		__sync_fetch_and_add(&state.dropped, 1);
		__sync_val_compare_and_swap(&state.full_since, 0, bpf_ktime_get_ns());
	}

	old = __sync_lock_test_and_set(&cpus[cpu].cursor, cursor + bytes);
	index = old >> 32;
	chunk = bpf_map_lookup_elem(&chunks, &index);
	if (chunk)
		__sync_lock_test_and_set(&chunk->end, (u32)old | RAW_CHUNK_CLOSED);
	return cursor;
}

static __always_inline u64 take_room(u64 bytes)
{
	u64 cursor = __sync_fetch_and_add(&this_cpu()->cursor, bytes);

	return (u32)cursor > RAW_LAST_OFFSET || cursor >= RAW_NO_CHUNK ? next_chunk(bytes) : cursor;
}

/*
 * Returns room that is all zeros, or NULL if the buffer is full. The clock is
 * read after the room is taken, so that once the reader has closed all chunks,
 * no record with an earlier time can follow.
 */
static __always_inline void *reserve(u32 bytes, u32 tid)
{
	u64 cursor = take_room(bytes), offset;
	struct raw_chunk *chunk;
	struct raw_head *head;
	u32 index;

	index = cursor >> 32;
	chunk = bpf_map_lookup_elem(&chunks, &index);
	offset = cursor & (RAW_CHUNK_BYTES - 8);
	barrier_var(offset);
	if (!chunk || offset > RAW_LAST_OFFSET)
		return NULL;
	head = (void *)chunk->records + offset;
	head->tid = tid;
	head->time = bpf_ktime_get_ns();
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

#define RESERVE_FOR(task, record)	((record) = reserve(sizeof(*(record)), (task)->pid))
#define RESERVE(record)			RESERVE_FOR(current_task(), record)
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

static __always_inline void put_leave(u32 kind, u32 frame, s64 result, u64 offset, u32 size)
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

__global int leave_with(u32 kind, u32 frame, s64 result, u64 offset, u32 size)
{
	put_leave(kind, frame, result, offset, size);
	return 0;
}

/* No result that is recorded needs more than 32 bits, and the upper ones of an int are junk. */
static __always_inline void leave(u64 *ctx)
{
	if (is_dispatched(ctx))
		leave_with(RAW_LEAVE, frame_of(ctx), (s32)result_of(ctx), 0, 0);
	else
		put_leave(RAW_LEAVE, frame_of(ctx), (s32)result_of(ctx), 0, 0);
}

/* ---- Declaring hooks ---- */

#define TIDS_PER_ROW 4096

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 4 * 1024 * 1024 / TIDS_PER_ROW);	/* PID_MAX_LIMIT */
	__uint(key_size, sizeof(u32));
	__uint(value_size, TIDS_PER_ROW * sizeof(u32));
} claims SEC(".maps");

#define INTERRUPT_DEPTHS 256

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, INTERRUPT_DEPTHS);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
} interrupt_claims SEC(".maps");

/*
 * The kernel skips a program that is already running on the CPU, as it is when
 * it was interrupted or preempted. So such programs are attached several times,
 * and the first copy that gets to run handles the event.
 *
 * A claim holds an event's number and a bit for each copy that has run since it
 * was last handled. A copy that finds another number, or its own bit set, is in
 * a new event. Returns whether this copy is to handle it.
 */
static __always_inline bool claim(u32 copy, u64 stack_address, u32 event, enum raw_hook_class class)
{
	struct task_struct *task = current_task();
	u32 tid = task->pid, mine = 1 << copy, key, *claim;
	bool first;

	if (class != RAW_HOOK_TASK && (!tid || !is_on_stack_of(task, stack_address))) {
		/* Interrupts that nest lie at different depths. A session lies at another again. */
		if (copy == SESSION_COPY)
			return false;
		key = (stack_address >> 7) % INTERRUPT_DEPTHS;
		claim = bpf_map_lookup_elem(&interrupt_claims, &key);
		if (!claim)
			return false;
	} else {
		key = tid / TIDS_PER_ROW;
		claim = bpf_map_lookup_elem(&claims, &key);
		if (!claim)
			return false;
		claim += tid % TIDS_PER_ROW;
	}
	first = *claim >> 8 != event || *claim & mine;
	*claim = (first ? event << 8 : *claim) | mine;
	if (copy ? first : !first)
		__sync_fetch_and_add(&this_cpu()->stood_in[class], copy ? 1 : -1);
	return first;
}

/* As a function of its own, it is quick to drop where nothing calls it. */
__global int claim_in_task(u32 hook)
{
	return claim(THIS_COPY, 0, hook, RAW_HOOK_TASK);
}

static __always_inline bool is_mine(u32 hook)
{
	return !config.all_have_standby || claim_in_task(hook);
}

static __always_inline u64 mix(u64 hash, u64 value)
{
	return (hash ^ value) * 0x9e3779b97f4a7c15ULL;
}

/*
 * Two ends in a row may each skip another copy. By the bits alone they would be
 * one event, so @what must tell them apart. An end that is in a group keeps its
 * own copies for interrupts, and the session stands in for them in tasks.
 */
static __always_inline bool end_is_mine(u64 *ctx, u32 hook, u64 what, enum raw_hook_class class)
{
	return claim(is_dispatched(ctx) ? SESSION_COPY : THIS_COPY, stack_address_of(ctx),
		     mix(hook, what) >> 40, class);
}

/*
 * The loader reads the section's name. @feature is a row of its table, which
 * is recorded only if all its hooks attach. @place is the kernel's function or
 * tracepoint, or several names for it with | between them. In a name, "sys_"
 * stands for the architecture's wrapper of a system call.
 *
 * Each hook is a program of its own, unless groups.h lists it.
 */
#define PROGRAM(name, feature, how, place) \
	SEC("iopro/" feature "/" how "/" place) int name(u64 *ctx)

#define TASK_HOOK(name, feature, how, place)					\
	static __always_inline void do_##name(u64 *ctx);			\
	PROGRAM(name, feature, how, place)					\
	{									\
		if (is_mine(__COUNTER__ + 1) && state.enabled)			\
			do_##name(ctx);						\
		return 0;							\
	}									\
	static __always_inline void do_##name(u64 *ctx)

#define ON_ENTRY(name, feature, place)	TASK_HOOK(name, feature, "entry", place)
#define ON_EXIT(name, feature, place)	TASK_HOOK(name##_exit, feature, "exit", place)
#define ON_EVENT(name, feature, place)	TASK_HOOK(name, feature, "event", place)

#define END_HOOK(name, feature, how, place, what, class)			\
	static __always_inline void put_##name(u64 *ctx);			\
	static __always_inline void do_##name(u64 *ctx)				\
	{									\
		if (end_is_mine(ctx, __COUNTER__, what, class) && state.enabled) \
			put_##name(ctx);					\
	}									\
	PROGRAM(name, feature, how, place)					\
	{									\
		do_##name(ctx);							\
		return 0;							\
	}									\
	static __always_inline void put_##name(u64 *ctx)

/* For what may run in an interrupt. The loader knows these by the start of their names. */
#define ON_END(name, feature, place, what) \
	END_HOOK(end_##name, feature, "event", place, what, RAW_HOOK_END)
#define ON_CALL_END(name, feature, how, place, what) \
	END_HOOK(call_end_##name, feature, how, place, what, RAW_HOOK_CALL_END)
#define ADDRESS_IN(number)	address_of((void *)ctx[number])

/* The body that follows runs at the function's entry, and its return is a RAW_LEAVE. */
#define AROUND(name, feature, place)						\
	ON_EXIT(name, feature, place) { leave(ctx); }				\
	ON_ENTRY(name, feature, place)

#endif /* IOPRO_BPF_BASE_H */
