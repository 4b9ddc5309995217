# Live snoop names the true owner and file, and ends on Ctrl-C, on time and on a closed pipe

nothing_watches() { [[ $RECORDER == bpf ]] || watchers_are 0; }

in_guest() {
  fresh_ext4
  settle
  defer reset_recorder
  # A background job would otherwise ignore SIGINT.
  env --default-signal=INT iopro snoop -d "$DISK" -ts >live.txt &
  IOPRO_PID=$!
  # The heading comes once the recording has begun.
  wait_until test -s live.txt
  put writer "$MNT/buffered" count=13
  as flusher sync
  get reader "$MNT/buffered" count=7 iflag=direct
  wait_until grep -q "reader.*$MNT/buffered" live.txt
  kill -INT "$IOPRO_PID"
  wait "$IOPRO_PID"
  nothing_watches

  iopro snoop -d "$(stat -Lc %Hr,%Lr "$DISK")" 300ms >timed.txt
  nothing_watches
  # The disk is idle, so only looking at the pipe can tell that its reader has left.
  timeout 60 iopro snoop -d "$DISK" | head -n 1 >piped.txt
  nothing_watches
  cmp timed.txt piped.txt

  start_recording
  put writer "$MNT/buffered" count=13
  as flusher sync
  get reader "$MNT/buffered" count=7 iflag=direct
  stop_recording
}

# Of the lines for the file, each owner's bytes.
owners() {
  awk -v file="$MNT/buffered" '$10 == file { bytes[$3] += $8 }
    END { for (owner in bytes) print owner, bytes[owner] }' "$1" | sort | xargs
}

on_host() {
  local file
  iopro snoop run.iopro -ts >saved.txt
  for file in live.txt saved.txt; do
    [[ $(owners "$file") == "reader $((7 * 4096)) writer $((13 * 4096))" ]] ||
      mismatch "$file: $(owners "$file")"
  done
}
