# The call that fired the trigger is in the file, though the ring has long since lost its start
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(read fsync libaio io_uring unlink fault)
GAPS=yes
[[ $VARIANT != unlink ]] || NOT_ON_STOCK="only the patched kernel records the wait for a thaw"

# Once the call is stuck, the ring turns several times.
in_guest() {
  local stuck hold release
  fresh_ext4 "$NVME2"
  umount "$MNT"
  mapped_disk held "0 262144 linear $NVME2 0"
  mount_ext4 /dev/mapper/held
  put earlier "$MNT/file" count=8
  make_cold
  stat "$MNT/file" >/dev/null
  # Then the first write has no metadata to read.
  touch "$MNT/file"
  before_record
  iopro_in_background record -o run.iopro -b 1 --mode ring --trigger 3s

  hold=(dmsetup suspend --nolockfs --noudevsync held) release=(dmsetup resume --noudevsync held)
  [[ $VARIANT != unlink ]] || hold=(fsfreeze --freeze "$MNT") release=(fsfreeze --unfreeze "$MNT")
  "${hold[@]}"
  case $VARIANT in
    read) spawn stalled dd "if=$MNT/file" of=/dev/null bs=4k count=1 iflag=direct status=none ;;
    fsync) spawn stalled dd if=/dev/zero "of=$MNT/file" bs=4k count=1 conv=notrunc,fsync status=none ;;
    unlink) spawn stalled unlink "$MNT/file" ;;
    fault) spawn stalled touch-mapped load "$MNT/file" 0 1 ;;
    *)
      spawn stalled fio --output=/dev/null --thread --name=job "--filename=$MNT/file" --size=4k \
        --direct=1 --invalidate=0 "--ioengine=$VARIANT"
      ;;
  esac
  stuck=$PID
  sleep 6
  direct_reads busy 30000
  is_recording || fail "it stopped before the slow call had ended"
  "${release[@]}"
  wait "$stuck"
  wait "$IOPRO_PID"
  grep -q 'stopped just after a slow call' said
  after_record
}

on_host() {
  local -A types=([libaio]=aio_read [io_uring]='io_uring_read*' [fault]=read_fault [unlink]='unlink*')
  expect_explain_opens_on "${types[$VARIANT]:-$VARIANT}|stalled|*file" 3
  expect "that its start is missing" 1 "$(explained start_is_missing)"
  expect "the newest read" $((29999 * 512)) \
    "SELECT max(file_offset) FROM syscalls WHERE comm = 'busy' AND type = 'read'"
}
