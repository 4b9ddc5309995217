// SPDX-License-Identifier: GPL-2.0
/* All the BPF programs. Each header holds those of one layer or file system. */
#include "async.h"
#include "block.h"
#include "page_cache.h"

char LICENSE[] SEC("license") = "GPL";
