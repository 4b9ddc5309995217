# A full log keeps the oldest events, and counts exactly those that it drops
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  local number padding
  printf -v padding %1000s ''
  set_for_now "$CONTROL/buffer_mb" 1
  start_recording
  # Marks, because their number is known: one event each.
  for ((number = 1; number <= 1999; number++)); do
    echo "$number$padding" >"$CONTROL/mark"
  done
  write_to "$SWITCH" 0
  remember recorded "$(<"$CONTROL/events_recorded")"
  remember lost "$(<"$CONTROL/events_lost")"
  cat /dev/iopro >run.iopro
}

# shellcheck disable=SC2154 # remembered
on_host() {
  expect_between "marks kept" 800 1048 "SELECT count(*) FROM marks"
  expect "kept + lost" 1999 "SELECT count(*) + $lost FROM marks"
  expect "the oldest are kept" 1 "SELECT count(*) = max(CAST(text AS INTEGER)) FROM marks"
  expect "the log's counts equal the kernel's" "$lost $recorded" \
    "SELECT value FROM stats WHERE name IN ('events_lost', 'events_recorded') ORDER BY name"
  expect "the gap" "full|$lost" "SELECT reason, lost FROM gaps"
}
