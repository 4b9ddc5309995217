// SPDX-License-Identifier: GPL-2.0
/* Numbers names, mounts and inodes, and checks that their stamps cost no memory. */
#include <linux/moduleparam.h>

#include "session.h"
#include "stamp.h"

#define CACHE_LINE	64
#define HAS_USUAL_LAYOUT							\
	(!IS_ENABLED(CONFIG_DEBUG_SPINLOCK) && !IS_ENABLED(CONFIG_DEBUG_MUTEXES) &&	\
	 !IS_ENABLED(CONFIG_RANDSTRUCT) && !IS_ENABLED(CONFIG_GCC_PLUGIN_RANDSTRUCT) &&	\
	 !IS_ENABLED(CONFIG_ANDROID_KABI_RESERVE) && !IS_ENABLED(CONFIG_ANDROID_VENDOR_OEM_DATA))

/* A machine holds millions of these, whether or not it ever records. */
static_assert(sizeof(struct iopro_stamp) == IOPRO_DENTRY_BYTES);
static_assert(!HAS_USUAL_LAYOUT || sizeof(struct dentry) <= 3 * CACHE_LINE,
	      "IOPro makes struct dentry grow");
static_assert(!HAS_USUAL_LAYOUT ||
	      ALIGN(sizeof(struct file), CACHE_LINE) ==
	      ALIGN(sizeof(struct file) - sizeof(struct iopro_file_state), CACHE_LINE),
	      "IOPro makes the slab object of struct file grow");

static atomic_t last_id;
static u32 last_id_before_run;
static unsigned int id_mask __read_mostly = U32_MAX;

/* Lets a test see the IDs wrap. */
#ifdef CONFIG_FAULT_INJECTION
#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "iopro."
module_param(id_mask, uint, 0600);
#endif

void iopro_renew_ids(void)
{
	WRITE_ONCE(last_id_before_run, atomic_read(&last_id));
}

/*
 * A run may use half of all IDs, and then ends. The margin keeps a hook that is
 * still running from getting an ID that is in use.
 */
static u32 alloc_id(void)
{
	u32 mask = READ_ONCE(id_mask) | 1, id;

	do {
		id = atomic_inc_return(&last_id);
	} while (!(id & mask));
	if (id - READ_ONCE(last_id_before_run) > mask / 2 &&
	    iopro_end_run(IOPRO_GAP_RENUMBERED, IOPRO_DROPPING))
		iopro_kick();
	return id & mask;
}

u32 iopro_stamp_id(struct iopro_stamp *stamp)
{
	struct iopro_stamp old = { .both = READ_ONCE(stamp->both) }, new;

	if (iopro_epoch_is_in_run(old.epoch))
		return old.id;
	new.id = alloc_id();
	new.epoch = READ_ONCE(iopro_run_epoch);
	/* If another CPU was first, its ID holds. */
	cmpxchg(&stamp->both, old.both, new.both);
	return READ_ONCE(stamp->id);
}

void iopro_set_announced(struct iopro_stamp *stamp, u32 id, u32 epoch)
{
	struct iopro_stamp old, new = { .id = id, .epoch = epoch };

	do {
		old.both = READ_ONCE(stamp->both);
		if (old.id != id || !iopro_epoch_is_in_run(epoch))
			return;
	} while (cmpxchg(&stamp->both, old.both, new.both) != old.both);
}
