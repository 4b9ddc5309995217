# A write or truncation that finds its file system frozen waits for the thaw
NOT_ON_STOCK="only the patched kernel records the wait for a thaw"

is_blocked() { [[ $(<"/proc/$1/wchan") == percpu_rwsem_wait ]]; }

in_guest() {
  local writer cutter
  fresh_ext4
  start_recording
  keep_doing writer dirty "$MNT/written" 4 50
  writer=$PID
  keep_doing cutter truncate "$MNT/cut" 4 50
  cutter=$PID
  wait_until test -s "$MNT/written" -a -s "$MNT/cut"
  fsfreeze --freeze "$MNT"
  wait_until is_blocked "$writer"
  wait_until is_blocked "$cutter"
  fsfreeze --unfreeze "$MNT"
  end_process "$writer"
  end_process "$cutter"
  stop_recording
}

on_host() {
  expect_wait writer 'frozen*'
  expect_wait cutter 'frozen*'
}
