# The function tracer leaves the recorder alone, and a recording beside it is exact
NEEDS_FLAVOUR='modular stock'
TRACING=/sys/kernel/tracing

in_guest() {
  fresh_ext4
  ! grep -E '^iopro_(make_room|next_id_batch|ns_ticks)' $TRACING/available_filter_functions ||
    fail "a tracer's trampoline would clobber registers that these must keep"
  write_to $TRACING/set_ftrace_filter 'ext4_*'
  defer write_to $TRACING/set_ftrace_filter ''
  set_for_now $TRACING/current_tracer function
  start_recording
  put writer "$MNT/file" count=13 oflag=dsync
  stop_recording
  remember TRACED "$(grep -c 'writer-.* ext4_sync_file <-' $TRACING/trace)"
}

on_host() {
  expect_data "writer|$MNT/file|53248"
  expect "commits, one for each sync that ftrace saw" "$TRACED" "SELECT count(*) FROM commits"
}
