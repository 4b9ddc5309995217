# A streaming reader and a ring leave idle CPUs alone, and a small ring comes to rest
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
CPUS=8 GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

calls_to_last_cpu() { awk -v column=$((CPUS + 1)) '/Function call/ { print $column }' /proc/interrupts; }

in_guest() {
  local before
  taskset --pid 1 "$BASHPID"
  set_for_now "$CONTROL/buffer_mb" 1
  set_for_now "$CONTROL/mode" ring
  start_recording
  (($(<"$CONTROL/buffer_mb") == 2)) || fail "the ring has $(<"$CONTROL/buffer_mb") MiB"

  before=$(calls_to_last_cpu)
  direct_reads roller 40000
  cat /dev/iopro >run.iopro &
  sleep 4
  remember INTERRUPTS $(($(calls_to_last_cpu) - before))
  write_to "$SWITCH" 0
  wait
}

on_host() {
  expect_some "epochs that the ring went through" "SELECT 1 WHERE $(stat_of events_overwritten) > 200000"
  # There were about 60 seals. The rest of the kernel has sent up to 18.
  expect_between "interrupts of the idle CPU" 0 30 "SELECT $INTERRUPTS"
}
