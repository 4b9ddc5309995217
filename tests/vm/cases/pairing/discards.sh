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
}
