# The reader keeps up beside 32 busy readers, whose priority stays as it was
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(record snoop)
GAPS=yes
[[ $VARIANT != snoop ]] || NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  local load=(fio --thread --name=hot "--filename=$MNT/hot" --size=4m --bs=512 --rw=randread
    --invalidate=0 --numjobs=32 --time_based --runtime=12 --output=/dev/null)
  fresh_ext4
  put writer "$MNT/hot" count=1024 conv=fsync
  recorder_setting buffer_mb 16
  before_record
  if [[ $VARIANT == record ]]; then
    nice -n 3 iopro record -o "$MNT/log" -b 16 -- sh -c 'nice >niceness; exec "$@"' sh "${load[@]}" 2>said
    (($(<niceness) == 3)) || fail "the command ran at nice $(<niceness)"
    iopro report "$MNT/log" health --json >health.json
    grep -E '"events_lost": 0\b' health.json
    remember BYTES "$(stat -c %s "$MNT/log")"
  else
    iopro snoop >said 2>&1 &
    PATIENCE=240 wait_until test -s said
    "${load[@]}" --output=fio.json --output-format=json --group_reporting
    kill $!
    wait $!
    ! grep 'fell behind' said || fail "events were lost"
  fi
  after_record
  rm counters.csv
}

on_host() {
  # A read takes 60 bytes of the buffer.
  [[ $VARIANT == record ]] || BYTES=$(($(fio_figure read.total_ios) * 60 / 8))
  ((BYTES > 2000000)) || mismatch "the buffer would have held it all"
}
