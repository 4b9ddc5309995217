# Completions in interrupts that land all over the programs of other completions lose no event
NEEDS_FLAVOUR=stock CPUS=1
READS=6000

# $NULL completes in its reader's own call, and the slow disk in a timer's interrupt.
in_guest() {
  local reader inline readers=()
  slow_disk 1
  start_recording
  keep_doing inline read "$NULL" 4 0
  inline=$PID
  for reader in 1 2 3; do
    spawn reader dd "if=$DISK" of=/dev/null bs=512 count=$READS iflag=direct status=none
    chrt --fifo --pid 1 "$PID"
    readers+=("$PID")
  done
  for reader in "${readers[@]}"; do wait "$reader"; done
  end_process "$inline"
  stop_recording
}

on_host() {
  expect "reads" $((3 * READS)) "SELECT count(*) FROM loaded WHERE comm = 'reader'"
  expect_between "reads beside them" 1000 10000000 "SELECT count(*) FROM loaded WHERE comm = 'inline'"
}
