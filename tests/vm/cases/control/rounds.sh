# A hundred rounds of start, stop and resize under fio hang nothing and change no data
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes TIMEOUT=400
NOT_ON_STOCK=$USES_CONTROL_FILES

verify_until_told() {
  until [[ -e enough ]]; do
    run_fio --filename="$MNT/file" --size=2M --rw=randwrite --bs=4k --direct=1 --ioengine=libaio \
      --iodepth=8 --verify=crc32c --verify_fatal=1 --verify_state_save=0
  done
}

in_guest() {
  local round load
  fresh_ext4
  set_for_now "$CONTROL/buffer_mb" 2
  start_recording
  verify_until_told &
  load=$!
  wait_until test -e "$MNT/file"
  for round in {1..100}; do
    write_to "$SWITCH" 0
    ((round % 50)) || cat /dev/iopro >"round$round.iopro"
    ((round % 10)) || write_to "$CONTROL/clear" 1
    write_to "$CONTROL/buffer_mb" $((2 + round % 10))
    write_to "$SWITCH" 1
  done
  touch enough
  wait "$load"
  stop_recording
}

on_host() {
  cat round50.iopro round100.iopro run.iopro | iopro export - -o run.db
  check_causes_add_up
  check_latency_adds_up
  expect_some "fio's writes" "SELECT 1 FROM causes WHERE comm = 'fio' AND path = '$MNT/file'"
  expect_some "gaps" "SELECT 1 FROM gaps WHERE reason = 'stopped'"
}
