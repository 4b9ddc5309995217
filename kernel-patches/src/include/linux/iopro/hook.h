/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The macros that all hooks are built from. A hook is one line in the kernel's
 * code. While its layer is not recorded, a static key makes it a no-op. Without
 * CONFIG_IOPRO it compiles to nothing.
 *
 * Each iopro_x() hook calls a function __iopro_x() in kernel/iopro/. The words
 * "frame", "run" and "announce" are explained in <uapi/linux/iopro.h>.
 */
#ifndef _LINUX_IOPRO_HOOK_H
#define _LINUX_IOPRO_HOOK_H

#include <linux/compiler.h>
#include <linux/iopro/compat.h>
#include <linux/iopro/types.h>
#include <linux/jump_label.h>
#include <linux/sched.h>
#include <uapi/linux/iopro.h>

/*
 * A handle for closing a frame: the thread's number of open frames just after
 * it was opened, or 0 if none was opened. That number is kept up even when
 * events do not reach the log, so a frame may outlive a recording.
 */
typedef u32 iopro_frame_t;

/* Each layer has a static key. The key ANY is on whenever recording is on. */
#define IOPRO_LAYER_ANY		IOPRO_LAYERS
#define IOPRO_LAYER_KEYS	(IOPRO_LAYERS + 1)

#ifdef CONFIG_IOPRO

extern struct static_key_false iopro_layer_keys[IOPRO_LAYER_KEYS];

#define iopro_on(layer) static_branch_unlikely(&iopro_layer_keys[IOPRO_LAYER_##layer])

#define iopro_hook(layer, call)		\
	do {				\
		if (iopro_on(layer))	\
			call;		\
	} while (0)

/* On while a trigger is set. */
DECLARE_STATIC_KEY_FALSE(iopro_trigger_key);

#define iopro_trigger_is_set() static_branch_unlikely(&iopro_trigger_key)
#define iopro_if_trigger(call)			\
	do {					\
		if (iopro_trigger_is_set())	\
			call;			\
	} while (0)

void __iopro_leave(iopro_frame_t frame);

/* Closes @frame and the frames nested in it, unless already closed. Needs interrupts on. */
static __always_inline void iopro_leave(iopro_frame_t frame)
{
	if (unlikely(frame) && current->iopro.depth >= frame)
		__iopro_leave(frame);
}

static __always_inline void iopro_leave_scope(const iopro_frame_t *frame)
{
	iopro_leave(*frame);
}

/*
 * @call opens a frame. After iopro_open() the caller closes it with
 * iopro_leave(). iopro_scope() closes it at the end of the block; it is a
 * declaration, so no goto may jump past it.
 */
#define iopro_open(layer, call) (iopro_on(layer) ? (call) : 0)
#define iopro_scope(layer, call)					\
	iopro_frame_t __UNIQUE_ID(iopro_frame) __maybe_unused		\
		__attribute__((__cleanup__(iopro_leave_scope))) = iopro_open(layer, call)

#else

#define iopro_on(layer) false
#define iopro_hook(layer, call) do { } while (0)
#define iopro_open(layer, call) 0
#define iopro_scope(layer, call) iopro_frame_t __UNIQUE_ID(iopro_frame) __maybe_unused

static inline void iopro_leave(iopro_frame_t frame) { }

#endif

/* iopro_scope() around one statement. */
#define iopro_during(layer, call, statement)	\
	do {					\
		iopro_scope(layer, call);	\
		statement;			\
	} while (0)

#endif /* _LINUX_IOPRO_HOOK_H */
