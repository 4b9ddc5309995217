# A bad setting is refused with its own error, and leaves the setting and the log as they were
NOT_ON_STOCK=$USES_CONTROL_FILES

# refused FILE VALUE ERROR
refused() {
  local before message
  before=$(<"$CONTROL/$1")
  ! message=$({ echo "$2" >"$CONTROL/$1"; } 2>&1) || fail "$1 took '$2'"
  [[ $message == *"$3" ]] || fail "$1 answered '$2' with: $message"
  [[ $(<"$CONTROL/$1") == "$before" ]] || fail "'$2' changed $1"
}

in_guest() {
  start_recording
  get reader "$NULL" count=10007 iflag=direct
  refused buffer_mb 7 busy
  refused mode ring busy
  refused layers block busy
  refused devices "$NVME" busy
  write_to "$SWITCH" 0

  refused buffer_mb "$MEMORY" 'allocate memory'
  refused buffer_mb 4000000000 'allocate memory'
  refused buffer_mb 99999999999 'out of range'
  refused buffer_mb 0 'Invalid argument'
  refused buffer_mb -1 'Invalid argument'
  refused buffer_mb 1 busy # smaller than the unread log
  refused enable 2 'Invalid argument'
  refused enable 10 'Invalid argument'
  refused mode circle 'Invalid argument'
  refused layers 'vfs disk' 'Invalid argument'
  refused devices "$NVME sdzz" 'No such device'
  refused devices /dev/null 'Block device required'
  refused trigger_us soon 'Invalid argument'
  stop_recording
}

on_host() {
  expect "reads" 10007 "SELECT count(*) FROM syscalls WHERE type = 'read'"
}
