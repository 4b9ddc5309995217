# A request that the driver hands back is still one request, charged once
NOT_ON_STOCK=$INJECTS_FAULTS
# Older kernels take the same fault for all null_blk disks at once, at boot.
if linux_at_least 6.12; then
  FAULT=(requeue_inject/{verbose=0,probability=100,interval=2,times=-1})
else
  FAULT=() APPEND=null_blk.requeue=2,100,0,-1
fi

in_guest() {
  null_disk busy "${FAULT[@]}"
  start_recording
  put writer /dev/busy count=11 oflag=direct
  stop_recording
}

on_host() {
  expect "requests" 11 "SELECT count(*) FROM requests WHERE type = 'write'"
  expect "calls and bytes" "11|45056" "SELECT count(DISTINCT syscall_id), sum(bytes) FROM stored"
}
