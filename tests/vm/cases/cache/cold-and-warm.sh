# A cold read fetches each byte once, by a miss or by readahead; a warm one only hits
in_guest() {
  fresh_ext4
  put earlier "$MNT/file" count=509
  make_cold
  start_recording
  get cold "$MNT/file" bs=16k
  get warm "$MNT/file" bs=16k
  stop_recording
}

on_host() {
  local size=$((509 * 4096)) ops="FROM cache_ops o JOIN syscalls s ON s.id = o.syscall_id"
  expect "cold: misses and readahead" "$size|0|$size" "
    SELECT sum(o.size), min(o.file_offset), max(o.file_offset + o.size) $ops
    WHERE comm = 'cold' AND o.type IN ('miss', 'readahead')"
  expect "cold: the first miss" "0|16384" \
    "SELECT o.file_offset, o.size $ops WHERE o.type = 'miss' ORDER BY o.start_ns LIMIT 1"
  expect "cold: from the disk" "cold|$size|2" \
    "SELECT comm, sum(bytes), count(DISTINCT via) FROM loaded WHERE class = 'data' GROUP BY 1"
  expect "warm" "hit|$size" "SELECT o.type, sum(o.size) $ops WHERE comm = 'warm' GROUP BY 1"
  expect "warm: requests" 0 "SELECT count(*) FROM loaded WHERE comm = 'warm'"
  expect "warm: time below the cache" 0 "
    SELECT sum(block_ns + driver_ns + device_ns) FROM latency JOIN syscalls s ON s.id = syscall_id
    WHERE comm = 'warm' AND type = 'read'"
}
