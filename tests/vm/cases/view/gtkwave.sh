# GTKWave reads a wrapped log of many files and CPUs back, with odd names and the database's times
CPUS=4
GAPS=yes
TIMEOUT=400
READ_WAVEFORM=$PWD/tests/support/read-waveform
# shellcheck disable=SC2016 # the dollar is part of the name
NAMES=('two words' '$end' '?red?' $'new\nline')

in_guest() {
  local folder name makers=()
  make_ext4 "$NULL" -N 12000
  mount_ext4 "$NULL" commit=600
  recorder_setting buffer_mb 1
  recorder_setting mode ring
  start_recording
  for folder in "$MNT"/{1..4}; do
    mkdir "$folder"
    touch "$folder"/{1..2500} &
    makers+=($!)
  done
  wait "${makers[@]}"
  for name in "${NAMES[@]}"; do put writer "$MNT/$name" count=1 conv=fsync; done
  stop_recording
}

on_host() {
  local name start id
  expect_some "a wrap" "SELECT 1 FROM stats WHERE name = 'events_overwritten' AND value > 0"
  iopro export run.iopro -o run.vcd
  sed -n 's/^#//p' run.vcd | sort -c -n -u || mismatch "time does not always rise"
  expect_between signals 10 150 "SELECT $(grep -c '^.var' run.vcd)"

  "$READ_WAVEFORM" run.gtkw >seen
  for name in "${NAMES[@]}"; do
    IFS='|' read -r start id < <(sql "
      SELECT start_ns - (SELECT value FROM trace_info WHERE name = 'start_ns'), id
      FROM syscalls WHERE type = 'write' AND path = '$MNT/$name'")
    name="write #$id 4.00 KiB ${name//$'\n'/\\n}"
    grep -qF ".syscall $start ?blue3?$name" seen || mismatch "no call '$name' at $start"
    grep -qF "?purple3?$name @" seen || mismatch "no '$name' on the device"
  done
}
