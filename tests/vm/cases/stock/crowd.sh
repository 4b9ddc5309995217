# Dozens of busy tasks that the scheduler preempts anywhere on one CPU lose no event
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 xfs btrfs)
NEEDS_FLAVOUR=stock CPUS=1
[[ $ARCH == x86_64 ]] && linux_at_least 6.10 ||
  NOT_ON_STOCK="with no kprobe sessions, a crowd uses up the standby copies"
TASKS=16 TIMES=600

# start_dd NAME OPERAND..
start_dd() {
  spawn "$1" dd bs=4k count=$TIMES status=none "${@:2}"
  tasks+=("$PID")
}

in_guest() {
  local task tasks=()
  set_preemption full
  "fresh_$VARIANT"
  put earlier "$MNT/read" count=$TIMES conv=fsync
  start_recording
  # A real-time shell starts them all before any of them runs.
  chrt --fifo --reset-on-fork --pid 1 $BASHPID
  for ((task = 0; task < TASKS; task++)); do
    start_dd cached "if=$MNT/read" of=/dev/null
    start_dd direct "if=$NULL" of=/dev/null iflag=direct
    start_dd writer if=/dev/zero "of=$MNT/written-$task"
  done
  chrt --other --pid 0 $BASHPID
  for task in "${tasks[@]}"; do wait "$task"; done
  sync
  stop_recording
}

on_host() {
  local each=$((TASKS * TIMES))
  expect "calls that have an end" "cached|$each direct|$each writer|$each" "
    SELECT comm, count(end_ns) FROM syscalls
    WHERE type IN ('read', 'write') AND size = 4096 AND comm IN ('cached', 'direct', 'writer')
    GROUP BY 1 ORDER BY 1"
  expect "the owners of all data" "direct|$((each * 4096)) writer|$((each * 4096))" "
    SELECT comm, sum(bytes) FROM causes WHERE class = 'data' GROUP BY 1 ORDER BY 1"
}
