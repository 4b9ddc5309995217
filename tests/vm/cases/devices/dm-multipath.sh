# A clone that a busy path refuses is no request
NOT_ON_STOCK=$INJECTS_FAULTS
if linux_at_least 6.12; then
  FAULT=(requeue_inject/{verbose=0,probability=100,interval=2,times=-1})
else
  FAULT=() APPEND=null_blk.requeue=2,100,0,-1
fi

in_guest() {
  # With memory behind it, the path would sleep where device mapper must not.
  null_disk busy memory_backed=0 "${FAULT[@]}"
  mapped_disk paths "0 65536 multipath 0 0 1 1 round-robin 0 1 1 /dev/busy 1"
  start_recording
  put writer /dev/mapper/paths count=23 oflag=direct
  stop_recording
}

on_host() {
  expect "requests on each level" "0|23 1|23" "
    SELECT leaf, count(*) FROM requests r JOIN devices d ON d.name = r.device
    WHERE type = 'write' GROUP BY 1"
  expect "calls and bytes" "23|94208" "SELECT count(DISTINCT syscall_id), sum(bytes) FROM stored"
  iopro print run.iopro >actions
  grep -qE ' R +W' actions || mismatch "the path was never busy"
}
