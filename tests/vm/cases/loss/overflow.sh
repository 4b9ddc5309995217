# A full buffer keeps the oldest events, and counts each one that it drops
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  start_recording
  direct_reads reader 15013
  write_to "$SWITCH" 0
  remember GENERATED "$(<"$CONTROL/events_recorded")"
  reset_recorder

  set_for_now "$CONTROL/buffer_mb" 1
  start_recording
  direct_reads reader 15013
  stop_recording
  remember_counters
}

on_host() {
  expect_the_kernels_counters
  # Each chunk adds an event that names its thread, and each long pause one that tells the time.
  expect_between "recorded + lost, against a run that had room" \
    $((GENERATED * 99 / 100)) $((GENERATED * 101 / 100)) "SELECT $RECORDED + $LOST"
  expect "the gap" "full|$LOST" "SELECT reason, lost FROM gaps"
  expect "the oldest reads, with none left out" "0|1|1" \
    "SELECT min(lba), max(lba) + 1 = count(*), count(*) BETWEEN 5000 AND 10000 FROM requests"
  expect_no_wrong_link
}
