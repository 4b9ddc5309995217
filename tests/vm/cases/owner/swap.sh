# Swap traffic is the kernel's own work and names its area, but is never a file's data
VARIANTS=(disk file)

in_guest() {
  local area=$DISK group=/sys/fs/cgroup/swapper
  if [[ $VARIANT == file ]]; then
    fresh_ext4
    area=$MNT/swap
    fallocate -l 32M "$area"
    chmod 600 "$area"
  fi
  mkswap -q "$area" 32768
  swapon "$area"
  defer swapoff "$area"
  write_to /sys/fs/cgroup/cgroup.subtree_control +memory
  mkdir "$group"
  defer rmdir "$group"

  start_recording
  coproc { write_to "$group/cgroup.procs" 0 && exec swap-out 257; }
  local child=$! input=${COPROC[1]}
  read -r <&"${COPROC[0]}"
  settle
  if linux_at_least 6.1; then
    # It fails once there is nothing more to reclaim.
    write_to "$group/memory.reclaim" 16M 2>/dev/null || true
  else
    write_to "$group/memory.high" 0
    write_to "$group/memory.high" max
  fi
  echo >&"$input"
  wait "$child"
  stop_recording
  remember AREA "$area"
}

on_host() {
  local direction
  for direction in stored loaded; do
    expect_between "swap bytes $direction" $((257 * 4096)) $((4 << 20)) \
      "SELECT sum(bytes) FROM $direction WHERE detail = 'swap' AND via = 'kernel'"
  done
  expect "the swap area" "$AREA" "SELECT DISTINCT path FROM causes WHERE detail = 'swap'"
  expect_data ""
}
