# Dozens of busy tasks that the scheduler preempts anywhere on one CPU lose no event
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 xfs btrfs)
NEEDS_FLAVOUR=stock CPUS=1
[[ $ARCH == x86_64 ]] && linux_at_least 6.10 ||
  NOT_ON_STOCK="with no kprobe sessions, a crowd uses up the standby copies"
TASKS=16 TIMES=1024

in_guest() {
  set_preemption full
  "fresh_$VARIANT"
  put earlier "$MNT/read" count=$TIMES conv=fsync
  start_recording
  fio --thread --output=/dev/null --numjobs=$TASKS --bs=4k --size=$((TIMES * 4))k --invalidate=0 \
    --name=cached "--filename=$MNT/read" \
    --name=direct "--filename=$NULL" --direct=1 \
    --name=written "--directory=$MNT" --rw=write --fallocate=none
  sync
  stop_recording
}

on_host() {
  local each=$((TASKS * TIMES))
  expect "calls that have an end" "pread64|$((2 * each)) pwrite64|$each" "
    SELECT type, count(end_ns) FROM syscalls
    WHERE size = 4096 AND (path LIKE '$MNT/%' OR path LIKE '/dev/%') GROUP BY 1 ORDER BY 1"
  expect "data that fio's calls have caused" "read|$((each * 4096)) write|$((each * 4096))" "
    SELECT type, sum(bytes) FROM causes
    WHERE class = 'data' AND comm = 'fio' AND syscall_id IS NOT NULL GROUP BY 1 ORDER BY 1"
}
