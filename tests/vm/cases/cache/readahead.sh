# Readahead is charged to the call that set it off, not to the one that profits
in_guest() {
  fresh_ext4
  put earlier "$MNT/file" count=256
  make_cold
  start_recording
  get peeker "$MNT/file" count=1
  settle
  remember CACHED "$(fincore --bytes --noheadings --output RES "$MNT/file" | xargs)"
  get heir "$MNT/file" count=1 skip=2
  stop_recording
}

on_host() {
  expect "what the peek fetched" "read|4096 readahead|$((CACHED - 4096))" "
    SELECT via, sum(bytes) FROM loaded WHERE class = 'data' AND comm = 'peeker' GROUP BY 1 ORDER BY 1"
  expect "the heir" "hit|8192|4096" "
    SELECT o.type, o.file_offset, o.size FROM cache_ops o JOIN syscalls s ON s.id = o.syscall_id
    WHERE comm = 'heir'"
}
