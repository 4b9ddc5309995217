# fio's mixed workloads verify, and every byte is fio's
VARIANTS=(psync mmap libaio)
CPUS=4

in_guest() {
  local job=(--directory="$MNT" --ioengine="$VARIANT" --numjobs=4 --size=2M --rw=randwrite
    --bsrange=4k-32k --fsync=16 --end_fsync=1 --verify=crc32c --verify_state_save=0
    --group_reporting)
  [[ $VARIANT != libaio ]] || job+=(--direct=1 --iodepth=8)
  fresh_ext4
  # For mmap, fio would first fill the files, and leave that out of its report.
  [[ $VARIANT != mmap ]] || run_fio "${job[@]}" --create_only=1
  start_recording
  run_fio "${job[@]}"
  stop_recording
}

on_host() {
  expect "data written" "fio|4|$(fio_figure write.io_bytes)" \
    "SELECT comm, count(DISTINCT path), sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1"
}
