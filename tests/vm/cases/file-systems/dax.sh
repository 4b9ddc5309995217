# With DAX, copies, mappings and flushes are at the physical addresses that filefrag and sysfs give
WITH_PMEM=yes NEEDS_ARCH=x86_64
NOT_ON_STOCK="only the patched kernel records the copies and flushes of DAX"

in_guest() {
  use_disk pmem
  fresh_ext4 "$DISK" dax
  put earlier "$MNT/mapped" count=8
  start_recording
  put writer "$MNT/file" count=13 conv=fsync
  get reader "$MNT/file" count=5
  as mapper touch-mapped store "$MNT/mapped" 2 3
  as syncer sync "$MNT/mapped"
  as cutter truncate -s 50000 "$MNT/file"
  stop_recording
  note_extents "$MNT/file" "$MNT/mapped"
  remember BASE "$(($(<"/sys/block/${DISK##*/}/device/resource")))"
}

on_host() {
  local zeroed="cutter|dax_zero|$MNT/file|3248 "
  linux_at_least 6.1 || zeroed=''
  expect "operations" "${zeroed}mapper|dax_map|$MNT/mapped|12288
reader|dax_read|$MNT/file|20480 syncer|dax_flush|$MNT/mapped|12288 writer|dax_write|$MNT/file|53248" "
    SELECT s.comm, f.type, f.path, sum(f.size) FROM fs_ops f JOIN syscalls s ON s.id = f.syscall_id
    WHERE f.type GLOB 'dax*' GROUP BY 1, 2, 3 ORDER BY 1, 2"
  expect_none "addresses" "
    SELECT * FROM fs_ops f WHERE type GLOB 'dax*' AND NOT EXISTS (
      SELECT 1 FROM extents e
      WHERE e.path = f.path AND f.file_offset - e.file_offset BETWEEN 0 AND e.size - 1
        AND f.physical_address = $BASE + e.lba * 512 + f.file_offset - e.file_offset)"
  expect_none "a copy's time is the device's" "
    SELECT * FROM latency JOIN syscalls s ON s.id = syscall_id
    WHERE comm = 'reader' AND type = 'read' AND device_ns = 0"
  expect_some "the journal's bios, which have no requests" \
    "SELECT 1 FROM causes WHERE class = 'journal' AND comm = 'writer' AND request_id IS NULL"
}
