# Under md, striped data is charged once and mirrored data twice, on the member disks
VARIANTS=(0 1 0-partition 0-volume-on-partition)
CPUS=1 LEVEL=${VARIANT%%-*}

in_guest() {
  local before volume=/dev/md0
  mdadm --create /dev/md0 --quiet --run --assume-clean --level="$LEVEL" --raid-devices=2 \
    --metadata=1.2 "$NVME2" "$VIRTIO" 2>&1
  defer mdadm --quiet --stop /dev/md0
  # The timer that marks the array clean would write at any moment.
  [[ $LEVEL == 0 ]] || write_to /sys/block/md0/md/safe_mode_delay 0
  if [[ $VARIANT == *-partition ]]; then
    echo size=200M | sfdisk -q --wipe always /dev/md0
    volume=/dev/md0p1
    if [[ $VARIANT == *-volume-* ]]; then
      mapped_disk volume "0 409600 linear $volume 0"
      volume=/dev/mapper/volume
    fi
    recorder_setting devices $volume
  fi
  fresh_ext4 $volume
  forbid_preemption
  start_recording
  before=$(disk_stat md0 7)
  put writer "$MNT/file" bs=1M count=2 conv=fsync
  stop_recording
  remember SECTORS $(($(disk_stat md0 7) - before))
  remember MEMBERS "${NVME2##*/} ${VIRTIO##*/}"
}

on_host() {
  local each=$(((LEVEL + 1) << 20))
  expect_data "writer|$MNT/file|$((2 * each))"
  expect "members" "${MEMBERS// /|$each }|$each" \
    "SELECT device, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1 ORDER BY 1"
  [[ $VARIANT == *-partition ]] || expect_report "what the array was sent, however it split that" "$((SECTORS * 512))" devices \
    "x->>'bytes' FROM rows WHERE x->>'device' = 'md0' AND x->>'type' = 'write'" devices
  expect_some "the array's own bios" "SELECT 1 FROM bios WHERE device = 'md0' AND type = 'write'"
  expect_some "the fsync's flush" \
    "SELECT 1 FROM latency JOIN syscalls s ON s.id = syscall_id WHERE type = 'fsync' AND flush_ns > 0"
}
