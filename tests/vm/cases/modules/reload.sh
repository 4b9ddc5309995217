# A file system and a driver are unloaded and loaded while recording, and lose no link
NEEDS_FLAVOUR=modular
NOT_ON_STOCK="a module cannot be unloaded while BPF programs are attached to it"
# The disk's counters start again with its driver.
GAPS=yes
MODULES=(ext4 jbd2 virtio_blk)

modprobe() { /run/vm/busybox modprobe "$@"; }

write_once() {
  mount_ext4 "$VIRTIO"
  put "$1" "$MNT/$1" "count=$2" conv=fsync
  umount "$MNT"
}

in_guest() {
  local module
  for module in ext4 jbd2 f2fs xfs nvme scsi_mod ufshcd_core mmc_block; do
    grep -q "^$module " /proc/modules || fail "$module is not a module"
  done
  make_ext4 "$VIRTIO"
  start_recording
  write_once before 7
  /run/vm/busybox rmmod "${MODULES[@]}"
  [[ ! -e $VIRTIO ]] || fail "the driver is still there"
  modprobe -a "${MODULES[@]}"
  wait_until test -b "$VIRTIO"
  write_once after 11
  stop_recording
}

on_host() {
  expect_data "after|$MNT/after|45056" "before|$MNT/before|28672"
  expect "commits that an fsync set off" "after before" "
    SELECT comm FROM commits JOIN syscalls s ON s.id = trigger_syscall_id
    WHERE s.type = 'fsync' ORDER BY 1"
  expect "data that reached the driver" "after before" "
    SELECT DISTINCT comm FROM stored JOIN commands USING (request_id)
    WHERE class = 'data' ORDER BY 1"
}
