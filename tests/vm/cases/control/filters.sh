# Only the chosen devices and layers are recorded, and marks show on the timeline
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes

in_guest() {
  before_record
  # shellcheck disable=SC2016 # for the inner shell
  env "MARK=$MARK" iopro record -o run.iopro -d "$NVME,${SCSI##*/}" --layers syscall,vfs,fs,block \
    -- sh -ec '
    for disk; do
      echo "next: $disk" >$MARK
      dd if=$disk of=/dev/null bs=4k count=13 iflag=direct status=none
    done' - "$NVME" "$VIRTIO" "$SCSI"
  after_record
  must_fail 'not a block device' iopro record -o run.iopro -d sdz -t 1
  remember CHOSEN "$NVME|13 $SCSI|13"
}

on_host() {
  expect "reads after each mark" "$CHOSEN" "
    SELECT (SELECT substr(text, 7) FROM marks WHERE time_ns < r.start_ns ORDER BY time_ns DESC),
           count(*)
    FROM requests r WHERE type = 'read' GROUP BY device ORDER BY min(start_ns)"
  expect "calls, commands and marks" "26|0|3" "
    SELECT count(*), (SELECT count(*) FROM commands), (SELECT count(*) FROM marks)
    FROM syscalls WHERE type = 'read'"
}
