# iopro record writes nothing while the buffer has room, then streams and labels its own I/O
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
# The end of the file is written after the stop, where the disks' counters still see it.
GAPS=yes

in_guest() {
  fresh_ext4
  before_record
  # A burst fits in half of the buffer, and waits for that much room, however slow the recorder.
  # The BPF recorder does not tell how full its buffer is, so there a pause has to do.
  # shellcheck disable=SC2016 # for the inner shell
  iopro record -o "$MNT/run.iopro" -b 4 -- sh -ec '
    reads() { dd if=$1 of=/dev/null bs=512 count=$2 iflag=direct status=none; }
    wait_for_room() {
      [ $1 = patch ] || { sleep 1; return; }
      until [ $(cat /sys/kernel/iopro/buffer_used) -le 2400000 ]; do sleep 0.05; done
    }
    reads $1 1009; sleep 0.3; test ! -s $2
    for _ in $(seq 17); do reads $1 2003; wait_for_room $3; done
    test -s $2' - "$NULL" "$MNT/run.iopro" "$RECORDER"
  after_record
  cp "$MNT/run.iopro" .
}

on_host() {
  check_nothing_is_missing
  expect "reads" 35060 "SELECT count(*) FROM loaded WHERE comm = 'dd' AND device = 'nullb0'"
  expect "data written" "recorder|$MNT/run.iopro" \
    "SELECT DISTINCT via, path FROM stored WHERE class = 'data'"
  expect_no_wrong_link
}
