# A request that the driver hands back is still one request, charged once
in_guest() {
  null_disk busy requeue_inject/{verbose=0,probability=100,interval=2,times=-1}
  start_recording
  put writer /dev/busy count=11 oflag=direct
  stop_recording
}

on_host() {
  expect "requests" 11 "SELECT count(*) FROM requests WHERE type = 'write'"
  expect "calls and bytes" "11|45056" "SELECT count(DISTINCT syscall_id), sum(bytes) FROM stored"
}
