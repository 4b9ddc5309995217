# Each of many small discards has a latency and a caller
in_guest() {
  start_recording
  run_fio --filename="$DISK" --rw=randtrim --bs=4k --size=16M --io_size=404k
  stop_recording
}

on_host() {
  expect "discards with a latency" "101|101" "
    SELECT count(*), sum(size = 4096 AND end_ns > issue_ns) FROM requests WHERE type = 'discard'"
  expect "callers" "fio|101" "
    SELECT comm, count(DISTINCT syscall_id) FROM causes JOIN requests r ON r.id = request_id
    WHERE r.type = 'discard' GROUP BY 1"
  expect_between "the slowest, inside fio's slowest" 1 "$(fio_figure trim.lat_ns.max) * 11 / 10" \
    "SELECT max(end_ns - start_ns) FROM requests WHERE type = 'discard'"

  local figure
  iopro report run.iopro devices --json >devices.json
  for figure in min p50 p90 p99 p99_9 p99_99 max; do
    json_figure devices.json "percentiles[0].${figure}_ns"
  done >percentiles
  sort --check --numeric-sort percentiles || mismatch "the percentiles are out of order"
  expect "discards outside the report's extremes" 0 "
    SELECT count(*) FROM requests WHERE end_ns - start_ns > $(tail -n 1 percentiles)"
  (($(head -n 1 percentiles) > 0)) || mismatch "the least latency is not positive"
}
