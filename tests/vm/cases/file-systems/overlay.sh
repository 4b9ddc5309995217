# On overlayfs a call has the upper file, and its bytes the one beneath, before and after copy-up
in_guest() {
  fresh_ext4
  stop_background_writeback
  mkdir -p "$MNT"/{lower,upper,work} /tmp/merged
  put earlier "$MNT/lower/old" count=11
  make_cold
  mount -t overlay -o "lowerdir=$MNT/lower,upperdir=$MNT/upper,workdir=$MNT/work" none /tmp/merged
  defer unmount /tmp/merged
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
  expect "data read" "reader|$MNT/lower/old|45056" \
    "SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1, 2"
  expect "data written, with the copy" "changer|49152 writer|28672" \
    "SELECT comm, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1 ORDER BY 1"
}
