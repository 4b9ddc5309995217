# Under a size limit a ring keeps its newest events, with their names, and the slow call
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(plain fingerprints)
GAPS=yes
[[ $VARIANT != fingerprints ]] || NOT_ON_STOCK=$USES_FINGERPRINTS

in_guest() {
  local options=()
  [[ $VARIANT == plain ]] || options=(--fingerprint)
  fresh_ext4 "$NULL"
  head -c 16M /dev/urandom >"$MNT/file"
  slow_disk 3000
  remember SLOW "$DISK"
  before_record
  iopro_in_background record -o run.iopro --mode ring --trigger 2900ms -s 1 "${options[@]}"
  if [[ $VARIANT == plain ]]; then
    get reader "$MNT/file" bs=64 count=$((4 * 65536))
  else
    for _ in {1..6}; do get reader "$MNT/file" bs=64k iflag=direct; done
  fi
  get slow "$DISK" count=1 iflag=direct
  wait "$IOPRO_PID"
  grep -q 'stopped just after a slow call' said
  after_record
}

on_host() {
  expect_between "the file's size" 100000 1048576 "SELECT $(stat -c %s run.iopro)"
  expect "the last read" "$MNT/file|$((16 << 20))" "
    SELECT path, file_offset + result FROM syscalls
    WHERE comm = 'reader' AND type = 'read' AND result > 0 ORDER BY id DESC LIMIT 1"
  expect_some "events that were given up" "SELECT 1 WHERE $(stat_of events_overwritten) > 0"
  expect_explain_opens_on "read|slow|$SLOW" 3
}
