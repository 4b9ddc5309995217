# On overlayfs a call has the upper file, and its bytes the one beneath, before and after copy-up
. tests/vm/lib/file-systems.sh

in_guest() {
  fresh_ext4
  stop_background_writeback
  mkdir "$MNT/lower"
  put earlier "$MNT/lower/old" count=11
  make_cold
  mount_overlay /tmp/merged
  start_recording
  # A layer's mount is private, so paths beneath go through one that a call has used.
  stat "$MNT" >/dev/null
  get reader /tmp/merged/old
  put writer /tmp/merged/new count=7 conv=fsync
  put changer /tmp/merged/old count=1
  stop_recording
  remember NEW "$(stat -c %i "$MNT/upper/new")"
  remember COPY "$(stat -c %i "$MNT/upper/old")"
}

on_host() {
  expect "calls" "reader|read|/tmp/merged/old|$MNT/lower/old
writer|fsync|/tmp/merged/new|$MNT/upper/new writer|write|/tmp/merged/new|$MNT/upper/new" "
    SELECT DISTINCT comm, type, path, other_path FROM syscalls
    WHERE type IN ('read', 'write', 'fsync') AND comm != 'changer' ORDER BY 1, 2"
  expect "files" "overlay|ext4|$NEW overlay|ext4|$COPY" "
    SELECT f.fs, l.fs, l.inode FROM files f JOIN files l ON l.id = f.lower_id ORDER BY f.path"
  expect "bytes that the calls returned, which a copy-up is no part of" "changer|0|4096" \
    "SELECT comm, sum(bytes_read), sum(bytes_written) FROM syscalls WHERE comm = 'changer'"
  expect "data read" "reader|$MNT/lower/old|45056" \
    "SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1, 2"
  expect "data written, with the copy" "changer|49152 writer|28672" \
    "SELECT comm, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1 ORDER BY 1"
}
