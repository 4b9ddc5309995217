# A write to a file system on a loop device reaches the real disk under its writer's name
VARIANTS=(buffered direct)

in_guest() {
  local loop direct=off
  [[ $VARIANT == buffered ]] || direct=on
  mkfs.ext4 -qF -b 4096 -N 64 -E lazy_itable_init=0,lazy_journal_init=1 "$DISK" 256M
  mount_ext4 "$DISK" commit=600 /mnt/outer
  truncate -s 128M /mnt/outer/image
  loop=$(losetup --find --show "--direct-io=$direct" /mnt/outer/image)
  defer losetup --detach "$loop"
  fresh_ext4 "$loop"
  # The first sync dirties the outer file system.
  settle
  start_recording
  put writer "$MNT/file" count=23 conv=fsync
  settle
  stop_recording
  remember LOOP "${loop##*/}"
}

on_host() {
  expect "on the loop device" "writer|$MNT/file|94208" \
    "SELECT comm, path, sum(bytes) FROM causes WHERE device = '$LOOP' AND class = 'data' GROUP BY 1, 2"
  expect_data "writer|$MNT/file|94208"
  expect "the loop device is a leaf" 0 "SELECT leaf FROM devices WHERE name = '$LOOP'"
}
