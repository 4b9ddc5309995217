# Direct writes under mq-deadline belong to their writers, whoever dispatched them
in_guest() {
  slow_disk 2 hw_queue_depth=4
  write_to "$(queue_of "$DISK")/scheduler" mq-deadline
  write_to "$(queue_of "$DISK")/nr_requests" 128
  local job=(--thread --name=job --filename="$DISK" --ioengine=libaio --direct=1 --rw=randwrite
    --iodepth=32 --size=16M --output=/dev/null) first
  start_recording
  spawn low fio "${job[@]}" --io_size=$((211 * 4096))
  first=$PID
  as high fio "${job[@]}" --io_size=$((223 * 4096)) --offset=16M
  wait "$first"
  stop_recording
}

on_host() {
  expect "owner of each half" "0|low|211 1|high|223" "
    SELECT lba / 32768, comm, sum(bytes) / 4096 FROM stored JOIN requests r ON r.id = request_id
    GROUP BY 1, 2 ORDER BY 1"
  expect_some "a request that sat in the scheduler" \
    "SELECT 1 FROM requests WHERE issue_ns - start_ns > 2000000"
}
