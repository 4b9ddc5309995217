# SPDX-License-Identifier: GPL-2.0

# Zeroing struct iopro_writer would add a tenth to each event. Payloads are
# filled by assignment or by initialisers, so none depends on it.
ccflags-y += $(call cc-option,-ftrivial-auto-var-init=uninitialized)
# A hook that jumps to its slow path needs no stack frame for the fast one.
ccflags-y += -foptimize-sibling-calls
# The function tracer would clobber registers that iopro_cold_call() keeps.
ccflags-remove-$(CONFIG_FUNCTION_TRACER) += $(CC_FLAGS_FTRACE)

# The log and its controls
obj-y += buffer.o session.o reader.o log_reader.o watcher.o control.o
obj-y += trigger.o trigger_filter.o

# Threads, frames and announcements
obj-y += thread.o frames.o stamp.o names.o inodes.o devices.o

# Layers
obj-y += syscall.o vfs.o async.o

# The block layer and below
obj-y += bio.o request.o driver.o loop.o fingerprint.o
obj-$(CONFIG_MD) += stacked.o

# File systems, the page cache and journals
obj-y += fsops.o cache.o parts.o buffers.o
obj-y += items.o pools.o fuse.o
obj-$(CONFIG_FS_DAX) += dax.o
