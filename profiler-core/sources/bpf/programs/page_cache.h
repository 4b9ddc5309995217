/* SPDX-License-Identifier: GPL-2.0 */
/* The page cache: what is read in, dirtied, mapped, written back and dropped. */
#ifndef IOPRO_BPF_PAGE_CACHE_H
#define IOPRO_BPF_PAGE_CACHE_H

#include "files.h"

/* ---- Writes ---- */

static __always_inline void enter_copy(u64 *ctx)
{
	struct kiocb *iocb = ARG(struct kiocb *, 0);
	struct iov_iter *iter = ARG(struct iov_iter *, 1);
	struct operation op = OPERATION(ctx);
	struct copier *copier;

	if (!set_file(&op, iocb->ki_filp))
		return;
	op.offset = iocb->ki_pos;
	op.size = iter->count;
	op.key = address_of(iocb);
	copier = copier_of(op.subject.inode);
	copier->mapping = 0;
	barrier();
	copier->iter = address_of(iter);
	copier->start = op.offset;
	copier->end = op.offset + op.size;
	copier->tid = current_task()->pid;
	barrier();
	copier->mapping = op.subject.inode;
	put_operation(RAW_CACHE_WRITE, 0, &op);
}

static __always_inline void leave_copy(u64 *ctx)
{
	struct file *file = ARG(struct kiocb *, 0)->ki_filp;
	u64 mapping = address_of(file->f_mapping);
	struct copier *copier = copier_of(mapping);

	if (!may_be_recorded(file))
		return;
	leave(ctx);
	if (copier->mapping == mapping && copier->tid == current_task()->pid)
		copier->mapping = 0;
}

#define COPY(name, feature, place)						\
	ON_ENTRY(name, feature, place) { enter_copy(ctx); }			\
	ON_EXIT(name, feature, place) { leave_copy(ctx); }

COPY(copy, "dirty", "generic_perform_write")
COPY(iomap_copy, "dirty", "iomap_file_buffered_write")
COPY(btrfs_copy, "btrfs", "btrfs_buffered_write")

__global int put_dirtied(u64 address, u64 mapping, u32 how)
{
	struct inode *inode = PEEK((struct address_space *)mapping, host);
	struct folio *folio = (void *)address;
	u64 offset = GET(folio, index) << PAGE_SHIFT, size = folio_bytes(folio, folio_flags(folio));
	u64 block = 1ULL << (PEEK(inode, i_blkbits) & 31);
	u64 end = (PEEK(inode, i_size) + block - 1) & -block;

	/* Metadata is dirtied by buffer, and blocks past the end of a file are never written. */
	if (!how && ((PEEK(inode, i_mode) & S_IFMT) == S_IFBLK || offset >= end))
		return 0;
	if (know_cache(mapping))
		put_own_range(TAG(RAW_DIRTIED, how), 0, mapping, offset,
			      how ? size : smaller(size, end - offset));
	return 0;
}

/*
 * A write's own folios need no record, unless one is under writeback. Then its
 * bio may not have been submitted yet, and must not be charged to this write.
 * A write past the end of a file also dirties the old last folio, to zero it.
 */
ON_EVENT(dirtied, "dirty", "writeback_dirty_folio")
{
	u64 mapping = address_of(ARG(struct address_space *, 1));
	struct folio *folio = ARG(struct folio *, 0);
	struct copier *copier = copier_of(mapping);
	u32 how = *(u64 *)folio & config.page_writeback ? RAW_DIRTIED_UNDER_WRITEBACK : 0;

	if (copier->mapping == mapping && copier->tid == current_task()->pid &&
	    (folio->index << PAGE_SHIFT) + folio_bytes(folio, *(u64 *)folio) > copier->start) {
		if (!how)
			return;
		how |= RAW_DIRTIED_BY_COPY;
	}
	put_dirtied(address_of(folio), mapping, how);
}

/* ---- Reads ---- */

/* A loop device's worker reads its file with no VFS operation around that. */
ON_ENTRY(worker_read, "loop", "filemap_read")
{
	struct operation op = OPERATION(ctx);
	struct kiocb *iocb;

	if (!(current_task()->flags & PF_KTHREAD))
		return;
	iocb = ARG(struct kiocb *, 0);
	if (!set_file(&op, iocb->ki_filp))
		return;
	op.offset = iocb->ki_pos;
	op.size = ARG(struct iov_iter *, 1)->count;
	op.key = address_of(iocb);
	put_operation(RAW_CACHE_READ, 0, &op);
}

static __always_inline void enter_fill(u64 *ctx, struct address_space *mapping, u64 index, u64 size)
{
	struct operation op = OPERATION(ctx);
	u64 end = mapping->host->i_size;

	op.offset = index << PAGE_SHIFT;
	if (!size || op.offset >= end)
		return;
	op.size = smaller(size, end - op.offset);
	op.subject.inode = know_cache(address_of(mapping));
	if (op.subject.inode)
		put_operation(RAW_CACHE_FILL, 0, &op);
}

AROUND(read_pages, "fills", "read_pages")
{
	struct readahead_control *control = ARG(struct readahead_control *, 0);

	enter_fill(ctx, control->mapping, control->_index, (u64)control->_nr_pages << PAGE_SHIFT);
}

AROUND(read_folio, "fills", "filemap_read_folio")
{
	struct folio *folio = ARG(struct folio *, 2);

	enter_fill(ctx, folio->mapping, folio->index, folio_bytes(folio, folio_flags(folio)));
}

ON_ENTRY(refault, "refaults", "workingset_refault")
{
	struct folio *folio = ARG(struct folio *, 0);
	struct address_space *mapping = folio->mapping;

	if (!(address_of(mapping) & 3) && (mapping->host->i_mode & S_IFMT) == S_IFREG &&
	    know_cache(address_of(mapping)))
		put_own_range(RAW_REFAULT, 0, address_of(mapping), folio->index << PAGE_SHIFT,
			      folio_bytes(folio, folio_flags(folio)));
}

/* ---- Faults. Only those on files are hooked, so others cost nothing. ---- */

static __always_inline bool set_fault(struct operation *op, struct vm_fault *fault)
{
	op->call = IOPRO_CALL_FAULT + !!(fault->flags & FAULT_FLAG_WRITE);
	op->fd = IOPRO_NO_FD;
	op->flags = (fault->flags & FAULT_FLAG_TRIED ? RAW_RETRY : 0) |
		    (fault->flags & FAULT_FLAG_USER ? RAW_OUTERMOST : 0);
	op->offset = fault->pgoff << PAGE_SHIFT;
	op->size = PAGE_SIZE;
	return set_file(op, fault->vma->vm_file);
}

static __always_inline void enter_fault(u64 *ctx, enum raw_fault kind)
{
	struct operation op = OPERATION(ctx);

	if (set_fault(&op, ARG(struct vm_fault *, 0)))
		put_operation(RAW_FAULT, kind, &op);
}

/* The mapping may be gone at the exit, if the fault let go of its lock. */
AROUND(fault, "faults", "filemap_fault") { enter_fault(ctx, RAW_FAULT_READ_IN); }

ON_ENTRY(map_around, "faults", "filemap_map_pages") { enter_fault(ctx, RAW_FAULT_MAP_AROUND); }

ON_EXIT(map_around, "faults", "filemap_map_pages")
{
	struct file *file = ARG(struct vm_fault *, 0)->vma->vm_file;
	u64 offset = ctx[1] << PAGE_SHIFT;
	u64 end = smaller((ctx[2] + 1) << PAGE_SHIFT, file->f_mapping->host->i_size);

	if (may_be_recorded(file))
		leave_with(RAW_LEAVE, frame_of(ctx), (u32)result_of(ctx), offset,
			   end > offset ? end - offset : 0);
}

/* Ends the fault with the range that it has made writable, which is the whole folio. */
static __always_inline void leave_writable(u64 *ctx, bool succeeded)
{
	struct folio *folio = folio_of(address_of(ARG(struct vm_fault *, 0)->page));
	struct inode *inode = GET(folio, mapping, host);
	u64 offset = GET(folio, index) << PAGE_SHIFT, block = 1ULL << (GET(inode, i_blkbits) & 31);
	u64 end = (GET(inode, i_size) + block - 1) & -block;
	u64 size = smaller(folio_bytes(folio, folio_flags(folio)), end - offset);

	leave_with(RAW_LEAVE, frame_of(ctx), 0, offset, succeeded && offset < end ? size : 0);
}

/* All but VM_FAULT_LOCKED and VM_FAULT_MAJOR mean that the page is not writable yet. */
#define VM_FAULT_SUCCESS 0x204

ON_ENTRY(mkwrite, "dirty", "do_page_mkwrite") { enter_fault(ctx, RAW_FAULT_MAKE_WRITABLE); }

ON_EXIT(mkwrite, "dirty", "do_page_mkwrite")
{
	leave_writable(ctx, !((u32)result_of(ctx) & ~VM_FAULT_SUCCESS));
}

/* For block devices and the few file systems that are not told of such a fault. */
ON_ENTRY(shared_fault, "dirty", "fault_dirty_shared_page")
{
	struct vm_area_struct *vma = ARG(struct vm_fault *, 0)->vma;

	if (!may_be_recorded(vma->vm_file) || vma->vm_ops->page_mkwrite)
		return;
	enter_fault(ctx, RAW_FAULT_MAKE_WRITABLE);
	leave_writable(ctx, true);
}

/* ---- Writeback, truncation and eviction ---- */

AROUND(writepages, "writeback", "do_writepages")
{
	struct writeback_control *control = ARG(struct writeback_control *, 1);
	struct address_space *mapping = ARG(struct address_space *, 0);
	struct operation op = OPERATION(ctx);

	if (!has_unwritten_pages(mapping))
		return;
	/* A flusher that goes round the file leaves the range empty. */
	if (control->range_end) {
		op.offset = offset_of_range(control->range_start, control->range_end);
		op.size = size_of_range(control->range_start, control->range_end);
	}
	op.subject.inode = know_cache(address_of(mapping));
	if (op.subject.inode)
		put_operation(RAW_FS_OPERATION, IOPRO_OP_WRITEPAGES, &op);
}

struct descent {
	u64 entry;
	u64 index;
};

static long descend_xarray(u32 level, struct descent *at)
{
	struct xa_node *node = (void *)(at->entry - 2);
	u64 *slots = (void *)address_of(&node->slots), index;

	if (!is_xa_node(at->entry))
		return 1;
	index = at->index >> (PEEK(node, shift) & 63);
	at->entry = level || index < 64 ? PEEK_AT(slots + index % 64) : 0;
	/* The further slots of a large folio hold the number of its first. */
	if ((at->entry & 3) == 2 && at->entry < 256)
		at->entry = PEEK_AT(slots + at->entry / 4);
	return 0;
}

__global int is_in_dirty_folio(u64 mapping, u64 offset)
{
	struct descent at = { (u64)PEEK((struct address_space *)mapping, i_pages.xa_head),
			      offset >> PAGE_SHIFT };

	if (!is_xa_node(at.entry) && at.index)
		return false;
	bpf_loop(12, descend_xarray, &at, 0);
	return at.entry && !(at.entry & 3) && folio_flags((void *)at.entry) & config.page_dirty;
}

/* After the folios are gone, for writeback may still take them until then. */
ON_EXIT(drop, "dirty", "truncate_inode_pages_range")
{
	struct address_space *mapping = ARG(struct address_space *, 0);
	u64 key = address_of(mapping), size = size_of_range(ctx[1], ctx[2]);
	u32 ends = 0;

	if (storage_of(address_of(mapping->host)) != ON_DEVICE)
		return;
	if (ctx[1] && is_in_dirty_folio(key, ctx[1]))
		ends |= RAW_DROP_DIRTY_START;
	if (size != IOPRO_NO_SIZE && is_in_dirty_folio(key, ctx[2]))
		ends |= RAW_DROP_DIRTY_END;
	put_own_range(TAG(RAW_DROP, ends), 0, key, ctx[1], size);
}

/* The size tells whether the file is being deleted, or only leaves memory. */
ON_ENTRY(evict, "dirty", "evict")
{
	struct inode *inode = ARG(struct inode *, 0);
	struct operation op = OPERATION(ctx);

	if (!storage_of(address_of(inode)))
		return;
	op.size = inode->i_nlink;
	op.subject.inode = op.size ? key_of(address_of(inode)) : know_inode(address_of(inode), 0);
	put_operation(RAW_FS_OPERATION, IOPRO_OP_EVICT, &op);
}

/* The inode has been freed by now. */
ON_EXIT(evict, "dirty", "evict")
{
	*slot_of(key_of(address_of(ARG(struct inode *, 0)))) = 0;
	leave(ctx);
}

#endif /* IOPRO_BPF_PAGE_CACHE_H */
