# Two names of one file are one file, and each call has the name that it used
in_guest() {
  fresh_ext4
  touch "$MNT/left"
  ln "$MNT/left" "$MNT/right"
  start_recording
  put one "$MNT/left" count=2
  put two "$MNT/right" count=3 seek=2
  stop_recording
}

on_host() {
  expect_data "one|$MNT/left|8192" "two|$MNT/right|12288"
  expect "files" 1 "SELECT count(DISTINCT file_id) FROM stored WHERE class = 'data'"
}
