# Live top goes on while the machine is idle, and its intervals add up to the disk's own counters

has_lines() { (($(wc -l <top.json) >= $1)); }

in_guest() {
  local read written
  fresh_ext4
  settle
  : >top.json
  env --default-signal=INT iopro top -d "$DISK" --json --interval 200ms >top.json &
  IOPRO_PID=$!
  defer end_process "$IOPRO_PID"
  PATIENCE=240 wait_until has_lines 3
  read=$(disk_stat "$DISK" 3) written=$(disk_stat "$DISK" 7)
  put writer "$MNT/buffered" count=13
  as flusher sync
  get reader "$MNT/buffered" count=7 iflag=direct
  settle
  remember READ $((512 * ($(disk_stat "$DISK" 3) - read)))
  remember WRITTEN $((512 * ($(disk_stat "$DISK" 7) - written)))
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
