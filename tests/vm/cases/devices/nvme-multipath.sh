# An NVMe namespace's paths lie under it, and a request that fails over counts once
VARIANTS=(all disk partition failover)
WITH_MULTIPATH=yes
[[ $VARIANT != failover ]] || NOT_ON_STOCK=$INJECTS_FAULTS

fail_next_command_with_path_error() {
  local setting folder=/sys/kernel/debug/$1/fault_inject
  for setting in verbose=0 status=0x370 dont_retry=0 probability=100 times=1; do
    set_for_now "$folder/${setting%=*}" "${setting#*=}"
  done
}

in_guest() {
  local volume=${MULTIPATH}p1 path
  echo size=200M | sfdisk -q "$MULTIPATH"
  defer sfdisk -q --delete "$MULTIPATH"
  fresh_ext4 "$volume"
  set_for_now "/sys/block/${MULTIPATH##*/}/device/iopolicy" round-robin
  [[ $VARIANT != disk ]] || recorder_setting devices "$MULTIPATH"
  [[ $VARIANT != partition ]] || recorder_setting devices "$volume"
  start_recording
  put writer "$MNT/file" count=13 conv=fsync
  [[ $VARIANT != failover ]] || for path in /sys/block/"$(basename "${MULTIPATH%n1}")"c*n1; do
    fail_next_command_with_path_error "${path##*/}"
  done
  get reader "$MNT/file" bs=52k iflag=direct
  stop_recording
  remember HEAD "${MULTIPATH##*/}"
}

on_host() {
  expect_data "writer|$MNT/file|53248"
  expect "data read" "reader|53248" "SELECT comm, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1"
  expect "the head, and its two paths" "0|1 1|2" "
    SELECT leaf, count(*) FROM devices WHERE name = '$HEAD' OR name GLOB 'nvme*c*' GROUP BY 1"
  expect "what the head was asked to read" 53248 \
    "SELECT sum(size) FROM bios WHERE device = '$HEAD' AND type = 'read' AND size > 4096"
  expect_some "the writer's flush" "SELECT 1 FROM causes WHERE type = 'flush' AND comm = 'writer'"
  [[ $VARIANT != failover ]] || expect_some "a request that failed over" \
    "SELECT 1 FROM requests WHERE type = 'read' AND size = 0 AND error != 0"
}
