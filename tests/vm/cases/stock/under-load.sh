# Starting and stopping in the middle of fio's I/O changes no data and makes no wrong link
NEEDS_FLAVOUR=stock
# I/O is in flight at both ends, so the disk's counters cannot agree.
GAPS=yes

verify_until_told() {
  until [[ -e /tmp/enough ]]; do
    fio --thread --output=/dev/null --rw=randwrite --size=1M --verify=crc32c --verify_fatal=1 \
      --verify_state_save=0 --thinktime=2ms \
      --name=direct "--filename=$MNT/direct" --direct=1 --ioengine=libaio --iodepth=8 \
      --name=buffered "--filename=$MNT/buffered" --fsync=16
  done
}

in_guest() {
  local load
  fresh_ext4
  fallocate -l 1M "$MNT/direct"
  fallocate -l 1M "$MNT/buffered"
  note_extents "$MNT"/{direct,buffered}
  defer rm -f /tmp/enough
  verify_until_told &
  load=$!
  start_recording --dirty
  sleep 5
  interrupt_iopro
  touch /tmp/enough
  wait "$load"
}

on_host() {
  expect "who wrote which file" "fio|$MNT/buffered fio|$MNT/direct" "
    SELECT DISTINCT comm, path FROM stored WHERE class = 'data' AND syscall_id IS NOT NULL ORDER BY 2"
  expect_none "each write lies where filefrag puts its call's range" "
    SELECT c.* FROM stored c JOIN syscalls s ON s.id = c.syscall_id JOIN bios b ON b.id = c.bio_id
    WHERE class = 'data' AND s.size > 0 AND NOT EXISTS (
      SELECT 1 FROM extents e
      WHERE e.path = s.path AND s.file_offset - e.file_offset BETWEEN 0 AND e.size - 1
        AND (e.lba - b.lba) * 512 + s.file_offset - e.file_offset BETWEEN 0 AND b.size - 1)"
}
