# Freeing a large process's memory is not time on storage
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes
NOT_ON_STOCK="BPF has no row for an exit"

in_guest() {
  local trigger_us
  fresh_ext4
  put earlier "$MNT/file" count=2
  start_recording
  as timed idle-call exit "$MNT/file"
  stop_recording
  reset_recorder

  # Half of what that exit took is far more than its close of a file could take.
  iopro explain run.iopro --comm timed --slowest 100 --json >calls.json
  trigger_us=$(sqlite3 :memory: "
    SELECT max(value ->> 'duration_ns') / 2000 FROM json_each(CAST(readfile('calls.json') AS TEXT))
    WHERE value ->> 'type' = 'exit_group'")
  ((trigger_us > 20000)) || fail "the exit was too quick to tell"
  iopro_in_background record -o second.iopro --trigger "${trigger_us}us"
  as large idle-call exit "$MNT/file"
  sleep 0.5
  is_recording || fail "the exit fired the trigger"
  interrupt_iopro
}

on_host() {
  expect "the longest call" exit_group \
    "SELECT type FROM syscalls WHERE comm = 'timed' ORDER BY end_ns - start_ns DESC LIMIT 1"
  expect "its share on storage is small" 1 "
    SELECT value ->> 'storage_ns' < (value ->> 'duration_ns') / 4
    FROM json_each(CAST(readfile('calls.json') AS TEXT)) WHERE value ->> 'type' = 'exit_group'"
}
