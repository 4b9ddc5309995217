/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the hooks of every layer are made of. A hook is one line, costs a no-op
 * while its layer is not recorded, and is nothing without CONFIG_IOPRO.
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
 * The thread's depth just after a frame was opened, or 0 if none was. Depth is
 * kept whether or not events reach the log, so a frame may outlive a recording.
 */
typedef u32 iopro_frame_t;

/* Each layer has a key, and one more is on whenever something is recorded. */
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

/* Closes @frame and all inside it, unless that has been done. Needs interrupts on. */
static __always_inline void iopro_leave(iopro_frame_t frame)
{
	if (unlikely(frame) && current->iopro.depth >= frame)
		__iopro_leave(frame);
}

static __always_inline void iopro_leave_scope(const iopro_frame_t *frame)
{
	iopro_leave(*frame);
}

/* @call opens a frame. No goto may jump past iopro_scope(), which is a declaration. */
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
