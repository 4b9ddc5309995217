# Unpacking an archive: each file's blocks are charged to tar and to that file
in_guest() {
  local n
  mkdir -p /tmp/tree/folder{0..6}
  for n in {1..211}; do printf "%$((n * 97))s" >"/tmp/tree/folder$((n % 7))/file$n"; done
  tar -C /tmp -cf /tmp/tree.tar tree
  fresh_ext4
  start_recording
  tar -C "$MNT" -xf /tmp/tree.tar
  stop_recording
  { echo path,size && find "$MNT" -type f -printf '%p,%s\n'; } >unpacked.csv
}

on_host() {
  expect_same "bytes of each file" \
    "SELECT path, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1 ORDER BY 1" \
    "SELECT path, (size + 4095) / 4096 * 4096 FROM unpacked ORDER BY 1"
  expect "owners" "data|tar journal|tar metadata|tar" \
    "SELECT DISTINCT class, comm FROM stored ORDER BY 1"
}
