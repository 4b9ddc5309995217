# fio's mixed workloads verify, and every byte is fio's
VARIANTS=(psync mmap libaio)
CPUS=4

in_guest() {
  local direct=0
  [[ $VARIANT != libaio ]] || direct=1
  fresh_ext4
  start_recording
  run_fio --directory="$MNT" --ioengine="$VARIANT" --direct="$direct" --numjobs=4 --size=2M \
    --rw=randwrite --bsrange=4k-32k --iodepth=8 --fsync=16 --end_fsync=1 --verify=crc32c \
    --verify_state_save=0 --group_reporting
  stop_recording
}

on_host() {
  expect "data written" "fio|4|$(fio_figure write.io_bytes)" \
    "SELECT comm, count(DISTINCT path), sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1"
}
