# Eight direct readers that preempt each other on one CPU lose no event, in any preemption mode
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(none voluntary full lazy)
NEEDS_FLAVOUR=stock CPUS=1
READS=1201
if [[ $ARCH == arm64 ]]; then
  [[ $VARIANT == voluntary ]] || NOT_ON_STOCK="Debian's arm64 kernel has voluntary preemption only"
elif linux_at_least 7.3; then
  [[ $VARIANT =~ full|lazy ]] || NOT_ON_STOCK="Linux 7.3 has full and lazy preemption only"
elif [[ $VARIANT == lazy ]]; then
  NEEDS_LINUX=7.3
fi

# Each reader has its own range of sectors. Those on null_blk never sleep. Those on NVMe have a
# higher priority, so each of their interrupts preempts one of the others wherever it is.
in_guest() {
  local reader disk readers=()
  [[ $ARCH == arm64 ]] || set_preemption "$VARIANT"
  start_recording
  for reader in {0..7}; do
    if ((reader < 5)); then disk=$NULL; else disk=$NVME; fi
    spawn "reader-$reader" dd "if=$disk" of=/dev/null bs=512 "skip=$((reader * 10000))" \
      count=$READS iflag=direct status=none
    readers+=("$PID")
    # It may have finished already.
    [[ $disk == "$NULL" ]] || chrt --fifo --pid 1 "$PID" || true
  done
  for reader in "${readers[@]}"; do wait "$reader"; done
  stop_recording
}

on_host() {
  local table
  for table in syscalls vfs_ops bios requests commands; do
    expect "reads in $table" $((8 * READS)) \
      "SELECT count(*) FROM $table WHERE type = 'read' AND size = 512 AND end_ns IS NOT NULL"
  done
  expect "the owner of each range" "$(printf "reader-%d|$READS " {0..6})reader-7|$READS" "
    SELECT comm, count(*) FROM loaded JOIN requests r ON r.id = request_id
    WHERE comm = 'reader-' || (lba / 10000) GROUP BY 1 ORDER BY 1"
  expect_no_wrong_link
}
