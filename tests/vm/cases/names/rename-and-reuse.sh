# Each call has the path of its time, and a reused inode number is a new file
in_guest() {
  local old
  fresh_ext4
  stop_background_writeback
  mkdir "$MNT/before"
  start_recording
  exec 3>"$MNT/before/a"
  old=$(stat -c %i "$MNT/before/a")
  as born head -c 4096 /dev/zero >&3
  mv "$MNT/before/a" "$MNT/before/b"
  as renamed head -c 4096 /dev/zero >&3
  mv "$MNT/before" "$MNT/after"
  as moved head -c 4096 /dev/zero >&3
  rm "$MNT/after/b"
  as unlinked dd if=/dev/zero bs=4k count=1 conv=fsync status=none >&3
  exec 3>&-
  put heir "$MNT/after/b" count=2
  [[ $(stat -c %i "$MNT/after/b") == "$old" ]] || fail "the inode number was not reused"
  stop_recording
}

on_host() {
  expect "paths" "born|$MNT/before/a renamed|$MNT/before/b moved|$MNT/after/b
unlinked|$MNT/after/b heir|$MNT/after/b" \
    "SELECT DISTINCT comm, path FROM syscalls WHERE type = 'write' ORDER BY start_ns"
  expect "inode numbers" 1 "SELECT count(DISTINCT inode) FROM syscalls WHERE type = 'write'"
  expect "bytes of the old file and the new" "4|16384 1|8192" "
    SELECT count(DISTINCT comm), sum(bytes) FROM stored WHERE class = 'data'
    GROUP BY file_id ORDER BY 2 DESC"
}
