# Live top goes on while the machine is idle, and its intervals add up to the disk's own counters
# shellcheck source=tests/vm/lib/live.sh
. tests/vm/lib/live.sh

has_lines() { (($(wc -l <top.json) >= $1)); }

in_guest() {
  fresh_ext4
  settle
  : >top.json
  env --default-signal=INT iopro top -d "$DISK" --json --interval 200ms >top.json &
  IOPRO_PID=$!
  defer end_process "$IOPRO_PID"
  PATIENCE=240 wait_until has_lines 3
  begin_counting_bytes
  put writer "$MNT/buffered" count=13
  as flusher sync
  get reader "$MNT/buffered" count=7 iflag=direct
  remember_bytes
  kill -INT "$IOPRO_PID"
  wait "$IOPRO_PID"
}

# expect_sum WHAT VALUE JQ_PATH
expect_sum() {
  local got
  got=$(jq -s "[.[] | $3] | add" top.json)
  [[ $got == "$2" ]] || mismatch "$1: expected $2, got $got"
}

on_host() {
  expect_sum "bytes read" "$READ" '.programs[].disk_read_bytes'
  expect_sum "bytes written" "$WRITTEN" '.programs[].disk_written_bytes'
  expect_sum "the writer's data" $((13 * 4096)) '.programs[] | select(.comm == "writer").data_written_bytes'
  expect_sum "the reader's" $((7 * 4096)) '.programs[] | select(.comm == "reader").disk_read_bytes'
  expect_sum "events lost" 0 .events_lost
}
