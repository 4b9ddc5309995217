# A commit that is due by the clock is the timer's, and its flush is not the busy writer's
in_guest() {
  make_ext4 "$DISK"
  mount_ext4 "$DISK" commit=1
  stop_background_writeback
  start_recording
  # The writer is nearly always the first to find the transaction too old.
  as busy timeout 3.5 bash -c "while :; do : >$MNT/file; done" || (($? == 124))
  put syncer "$MNT/log" count=1 conv=fsync
  stop_recording
}

on_host() {
  expect "reasons" "sync timer" "SELECT DISTINCT reason FROM commits WHERE end_ns ORDER BY 1"
  iopro snoop run.iopro -i FN >flushes
  local owners
  owners=$(awk 'NR > 1 { sub("/.*", "", $1); print $1 }' flushes | sort -u | xargs)
  [[ $owners == 'jbd2 sync syncer' ]] || mismatch "snoop gives flushes to: $owners"
}
