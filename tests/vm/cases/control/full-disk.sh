# A full disk leaves a file that reads up to the damage, and the whole log in a patched kernel
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes

in_guest() {
  local message='No space left on device'
  [[ $RECORDER != patch ]] || message+='.*cat /dev/iopro'
  mkdir -p /mnt/small
  mount -t tmpfs -o size=64k small /mnt/small
  defer umount /mnt/small
  before_record
  must_fail "$message" iopro record -o /mnt/small/run.iopro -b 16 -- \
    dd if="$NULL" of=/dev/null bs=512 count=24001 iflag=direct status=none
  after_record
  cp /mnt/small/run.iopro .
  [[ $RECORDER != patch ]] || cat /dev/iopro >whole.iopro
}

on_host() {
  expect_between "reads" 1000 24000 "SELECT count(*) FROM requests"
  expect_some "a note on the damage" \
    "SELECT 1 FROM trace_info WHERE name = 'note' AND value GLOB '*cut short at byte*'"
  expect_no_wrong_link
  [[ $RECORDER == patch ]] || return 0
  iopro export whole.iopro -o run.db
  expect "reads in the kernel's copy" 24001 "SELECT count(*) FROM requests"
}
