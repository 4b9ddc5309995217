# Requests equal those that blktrace sees at the same time
blktrace_is_running() { [[ $(<"/sys/block/${DISK##*/}/trace/enable") == 1 && -e $1 ]]; }

# Linux 7.3 keeps every FUA write from blktrace. For those, the witness is the tracepoint behind it.
hides_fua() { linux_at_least 7.3; }

traced_fua_writes() {
  sed -nE 's/.*block_rq_issue: [0-9,]+ (WF[A-Z]*) ([0-9]+) \(\) ([0-9]+) .*/\1,\3,\2/p' \
    /sys/kernel/tracing/trace
}

in_guest() {
  local witness
  fresh_ext4
  settle
  blktrace -d "$DISK" -a issue -D /tmp -o witness >/dev/null &
  witness=$!
  wait_until blktrace_is_running "/tmp/witness.blktrace.$((CPUS - 1))"
  sleep 1
  if hides_fua; then
    : >/sys/kernel/tracing/trace
    set_for_now /sys/kernel/tracing/events/block/block_rq_issue/enable 1
  fi
  start_recording
  run_fio --directory="$MNT" --rw=randrw --bsrange=4k-64k --size=2M --fsync=7
  stop_recording
  kill -TERM "$witness"
  wait "$witness"
  echo rwbs,lba,size >issued.csv
  blkparse -q -D /tmp -i witness -f '%d,%S,%N\n' | grep , >>issued.csv
  ! hides_fua || traced_fua_writes >>issued.csv
}

on_host() {
  expect_same "reads and writes" "
    SELECT type, lba, size FROM requests WHERE type IN ('read', 'write') ORDER BY 1, 2, 3" "
    SELECT iif(rwbs GLOB 'R*', 'read', 'write'), lba, size FROM issued
    WHERE rwbs GLOB '[RW]*' AND size > 0 ORDER BY 1, 2, 3"
}
