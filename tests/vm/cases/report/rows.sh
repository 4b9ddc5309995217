# The report has a copy under its destination, threads under their program, and namesakes apart
in_guest() {
  local container
  fresh_ext4
  put earlier "$MNT/source" count=9
  mkdir -p "$MNT"/{1,2} /tmp/data
  start_recording
  cp "$MNT/source" "$MNT/copy"
  as server named-threads "$MNT/served"
  for container in 1 2; do
    unshare -m sh -c "mount --bind $MNT/$container /tmp/data
      dd if=/dev/zero of=/tmp/data/db bs=4k count=$container status=none"
  done
  stop_recording
  remember DEVICE "${DISK##*/}"
}

on_host() {
  expect_report "the copy" "$MNT/copy|0|36864 $MNT/source|36864|0" files "
    x->>'path', x->>'program_read_bytes', x->>'program_written_bytes' FROM rows
    WHERE x->>'path' IN ('$MNT/source', '$MNT/copy') ORDER BY 1" files
  expect_report "namesakes" "${DEVICE}[/1]|4096 ${DEVICE}[/2]|8192" files "
    x->>'mounted_from', x->>'data_written_bytes' FROM rows WHERE x->>'path' = '/tmp/data/db'
    ORDER BY 1" files
  expect_report "programs" "cp|36864 dd|12288 server|8192" programs \
    "x->>'comm', x->>'data_written_bytes' FROM rows WHERE x->>'data_written_bytes' ORDER BY 1" processes
  expect "the database's view" "server|8192" \
    "SELECT comm, data_bytes FROM io_by_process WHERE comm = 'server' OR comm GLOB 'pool*'"
}
