# The counters that live metrics writes for node_exporter equal the disk's own
# shellcheck source=tests/vm/lib/live.sh
. tests/vm/lib/live.sh

in_guest() {
  fresh_ext4
  settle
  mkdir /tmp/collector
  defer rm -r /tmp/collector
  iopro metrics -d "$DISK" --textfile /tmp/collector/iopro.prom --interval 200ms &
  IOPRO_PID=$!
  defer end_process "$IOPRO_PID"
  PATIENCE=240 wait_until test -s /tmp/collector/iopro.prom
  begin_counting_bytes
  put writer "$MNT/secret" count=13
  as flusher sync
  wait_until grep -q "class=\"data\",program=\"writer\".* $((13 * 4096))$" /tmp/collector/iopro.prom
  get reader "$MNT/secret" count=7 iflag=direct
  remember_bytes
  kill -TERM "$IOPRO_PID"
  wait "$IOPRO_PID"
  cp /tmp/collector/iopro.prom .
}

# expect_sum VALUE PATTERN
expect_sum() {
  local got
  got=$(awk "/^$2/ { sum += \$NF } END { print sum }" iopro.prom)
  [[ $got == "$1" ]] || mismatch "$2: expected $1, got $got"
}

on_host() {
  promtool check metrics <iopro.prom
  expect_sum "$READ" 'iopro_disk_bytes_total.*"read"'
  expect_sum "$WRITTEN" 'iopro_disk_bytes_total.*"write"'
  expect_sum $((7 * 4096)) 'iopro_program_bytes_total.*"read",program="reader"'
  expect_sum 0 iopro_events_lost_total
  ! grep secret iopro.prom || mismatch "a label holds a path"
}
