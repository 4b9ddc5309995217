// SPDX-License-Identifier: GPL-2.0
/* What the recorder cannot read from Btrfs's structures by itself. */

#include "ctree.h"
#include "btrfs_inode.h"

u64 btrfs_iopro_subvolume_of(struct inode *inode)
{
	struct btrfs_root *root = BTRFS_I(inode)->root;

	return root ? root->root_key.objectid : 0;
}
