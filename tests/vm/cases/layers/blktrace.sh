# Requests equal those that blktrace sees at the same time
blktrace_is_running() { [[ $(<"/sys/block/${DISK##*/}/trace/enable") == 1 && -e $1 ]]; }

in_guest() {
  local witness
  fresh_ext4
  settle
  blktrace -d "$DISK" -a issue -D /tmp -o witness >/dev/null &
  witness=$!
  wait_until blktrace_is_running "/tmp/witness.blktrace.$((CPUS - 1))"
  sleep 1
  start_recording
  run_fio --directory="$MNT" --rw=randrw --bsrange=4k-64k --size=2M --fsync=7
  stop_recording
  kill -TERM "$witness"
  wait "$witness"
  echo rwbs,lba,size >issued.csv
  blkparse -q -D /tmp -i witness -f '%d,%S,%N\n' | grep , >>issued.csv
}

on_host() {
  expect_same "reads and writes" "
    SELECT type, lba, size FROM requests WHERE type IN ('read', 'write') ORDER BY 1, 2, 3" "
    SELECT iif(rwbs GLOB 'R*', 'read', 'write'), lba, size FROM issued
    WHERE rwbs GLOB '[RW]*' AND size > 0 ORDER BY 1, 2, 3"
}
