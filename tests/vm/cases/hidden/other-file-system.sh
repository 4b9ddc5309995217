# A file system with no hooks of its own still shows calls, VFS and block, and no wrong owner
NAMED=no

in_guest() {
  mkfs.vfat -I -F 16 "$DISK" 65536
  mount -t vfat "$DISK" "$MNT"
  defer unmount "$MNT"
  start_recording
  put writer "$MNT/file" count=13
  as flusher sync
  stop_recording
}

on_host() {
  expect "writes" "13|$MNT/file" "
    SELECT count(*), v.path FROM syscalls s JOIN vfs_ops v ON v.syscall_id = s.id
    WHERE s.type = 'write' GROUP BY 2"
  expect_between "bytes written" 53248 100000 "SELECT sum(bytes) FROM stored"
  expect_none "data is the writer's or nobody's" \
    "SELECT * FROM stored WHERE class = 'data' AND via != 'unknown' AND comm IS NOT 'writer'"
}
