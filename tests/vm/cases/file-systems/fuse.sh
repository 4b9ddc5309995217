# On FUSE a call has the upper file and the daemon's beneath, and waits for the daemon's I/O
NEEDS_ARCH=x86_64
NOT_ON_STOCK="only the patched kernel links a FUSE call to its daemon"

in_guest() {
  slow_disk 10
  fresh_ext4
  stop_background_writeback
  mkdir -p "$MNT/media" /tmp/sdcard
  put earlier "$MNT/media/old" count=61
  put earlier "$MNT/media/mapped" count=3
  make_cold
  spawn daemon bindfs -f --multithreaded "$MNT/media" /tmp/sdcard
  defer wait "$PID"
  wait_until mountpoint -q /tmp/sdcard
  defer unmount /tmp/sdcard
  start_recording
  get reader /tmp/sdcard/old
  put writer /tmp/sdcard/new count=7 conv=fsync
  as mapper touch-mapped store /tmp/sdcard/mapped 0 3
  stop_recording
}

on_host() {
  expect "writes" "7|/tmp/sdcard/new|$MNT/media/new" \
    "SELECT count(*), path, other_path FROM syscalls WHERE comm = 'writer' AND type = 'write'"
  expect "files" "/tmp/sdcard/mapped|$MNT/media/mapped /tmp/sdcard/new|$MNT/media/new
/tmp/sdcard/old|$MNT/media/old" \
    "SELECT f.path, l.path FROM files f JOIN files l ON l.id = f.lower_id ORDER BY 1"
  expect_data "daemon|$MNT/media/mapped|12288" "daemon|$MNT/media/new|28672"
  expect "for whom the daemon moved data" "reader|/tmp/sdcard/old|249856 writer|/tmp/sdcard/new|28672" "
    SELECT s.comm, f.path, sum(c.bytes)
    FROM causes c JOIN fs_ops f ON f.syscall_id = c.syscall_id AND f.type = 'serve'
      JOIN vfs_ops v ON v.id = f.vfs_id JOIN syscalls s ON s.id = v.syscall_id
    WHERE c.class = 'data' AND s.comm != 'mapper' GROUP BY 1, 2 ORDER BY 1"
  expect_wait writer daemon
  expect "bytes from the disk, counted once" 262144 "SELECT $(json_figure report.json cache_from_disk_bytes)"
  expect_report "programs' bytes, counted once" "249856 28672" totals "x->>'program_bytes' FROM rows"
  expect_report "for whom the report says that it worked" "reader|249856|0 writer|0|28672" fuse_daemons \
    "x->>'client', x->>'read_bytes', x->>'written_bytes' FROM rows WHERE x->>'client' != 'mapper'
     ORDER BY 1"
  expect "calls whose time is on the disk" "reader|read writer|fsync" "
    SELECT DISTINCT comm, type FROM latency JOIN syscalls s ON s.id = syscall_id
    WHERE comm IN ('reader', 'writer') AND type IN ('read', 'fsync') AND device_ns > 2500000
    ORDER BY 1"
  expect "bytes left dirty" 0 "SELECT value FROM stats WHERE name = 'bytes_still_dirty'"
}
