# An asynchronous operation lasts until its completion, and fits inside fio's latency
VARIANTS=({libaio,io_uring}-{read,write})

in_guest() {
  slow_disk 10
  fresh_ext4
  put earlier "$MNT/file" bs=1M count=4
  start_recording
  run_fio --filename="$MNT/file" --ioengine="${VARIANT%-*}" --rw="rand${VARIANT#*-}" --direct=1 \
    --iodepth=32 --size=4M --io_size=1228k --clocksource=clock_gettime --invalidate=0
  stop_recording
}

on_host() {
  local direction=${VARIANT#*-} view=loaded
  [[ $direction == read ]] || view=stored
  local calls="FROM $view c JOIN syscalls s ON s.id = c.syscall_id JOIN latency USING (syscall_id)
    JOIN requests r ON r.id = c.request_id WHERE class = 'data'"
  expect "operations" "307|fio|direct|4096|4096" \
    "SELECT count(DISTINCT s.id), c.comm, via, s.size, s.result $calls GROUP BY 2, 3, 4, 5"
  expect_none "each outlasts its request" "SELECT s.* $calls AND (s.end_ns >= r.end_ns) IS NOT TRUE"
  expect_between "the least time in the device, which takes 10 ms" 9000000 1000000000 \
    "SELECT min(device_ns) $calls"
  expect_between "the slowest" 10000000 "$(fio_figure "$direction.lat_ns.max") * 101 / 100" \
    "SELECT max(total_ns) $calls"
  expect_between "the mean" 10000000 "$(fio_figure "$direction.lat_ns.mean" | cut -d. -f1) * 101 / 100" \
    "SELECT sum(total_ns) / count(*) $calls"
}
