# Marks keep their text, their writer and their place among the calls

in_guest() {
  # On a stock kernel, the file is there only while a recording runs.
  [[ $RECORDER != patch ]] || write_to "$MARK" 'too early'
  start_recording
  write_to "$MARK" "it's \"before\""
  get reader "$DISK" count=3 iflag=direct
  printf 'after é' | as marker tee "$MARK" >/dev/null
  stop_recording
}

on_host() {
  expect "marks: text, writer, reads before it" "it's \"before\"|0|0 after é|1|3" "
    SELECT text, comm = 'marker',
           (SELECT count(*) FROM syscalls WHERE type = 'read' AND end_ns < time_ns)
    FROM marks ORDER BY time_ns"
  expect "calls of the marker" 0 "SELECT count(*) FROM syscalls WHERE comm = 'marker'"
}
