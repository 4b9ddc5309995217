// SPDX-License-Identifier: GPL-2.0
/* All the BPF programs. Each header holds those of one layer or file system. */
#include "async.h"
#include "block.h"
#include "btrfs.h"
#include "dm.h"
#include "md.h"
#include "page_cache.h"

/* This needs all the hooks above. */
#if CAN_CAST && defined(__TARGET_ARCH_x86)
#include "dispatch.h"
#endif

char LICENSE[] SEC("license") = "GPL";
