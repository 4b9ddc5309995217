# What md reads and writes to rebuild a mirror is the kernel's own work

in_guest() {
  mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --size=4M --metadata=1.2 \
    "$NVME" missing
  defer mdadm --zero-superblock "$NVME" "$NVME2"
  defer mdadm --quiet --stop /dev/md0
  start_recording
  mdadm --quiet /dev/md0 --add "$NVME2"
  wait_until grep -qx 0 /sys/block/md0/md/degraded
  wait_until grep -qx idle /sys/block/md0/md/sync_action
  stop_recording
  remember SOURCE "${NVME##*/}"
  remember TARGET "${NVME2##*/}"
}

on_host() {
  expect "read by the resync" "$SOURCE|kernel|4194304" \
    "SELECT device, via, sum(bytes) FROM loaded WHERE comm = 'md0_resync' GROUP BY 1, 2"
  expect_between "written by the kernel, with superblocks" 4194304 4300000 \
    "SELECT sum(bytes) FROM stored WHERE device = '$TARGET' AND via = 'kernel'"
}
