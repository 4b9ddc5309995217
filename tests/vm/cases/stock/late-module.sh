# If a module is loaded after the start, data has its owners and the trace says what it lacks
. tests/vm/lib/file-systems.sh
NEEDS_FLAVOUR=stock NEEDS_ARCH=x86_64 NAMED=no
APPEND=xfs.untouched # for a boot of its own, in which no other case has loaded XFS

in_guest() {
  [[ ! -e /sys/module/xfs ]] || fail "XFS is loaded already"
  mkfs.xfs -qfK -b size=4096 -d size=300m,agcount=2 -l size=64m "$DISK"
  start_recording
  mount_as xfs defaults
  put writer "$MNT/file" count=13 conv=fsync
  stop_recording
  grep 'module xfs was loaded after the start' said
}

on_host() {
  expect_data "writer|$MNT/file|53248"
  expect_line "the verdict" "^Incomplete:.*XFS's metadata and log" report run.iopro
}
