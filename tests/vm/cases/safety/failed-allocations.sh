# Each allocation of each set-up fails in turn while recording, and nothing is left dangling
. tests/vm/lib/stale-loop.sh
FLAVOUR=debug TIMEOUT=600
NOT_ON_STOCK=$INJECTS_FAULTS

# fail_each COMMAND..: runs it with the first allocation failing, then the second, and so on.
fail_each() {
  local nth
  for nth in {1..24}; do
    (echo "$nth" >/proc/self/fail-nth && "$@") 2>/dev/null || failures=$((failures + 1))
    reset_recorder
  done
}

open_log() { : </dev/iopro; }

in_guest() {
  local setting failures=0
  for setting in fail{slab,_page_alloc}/{ignore-gfp-wait,verbose}; do
    set_for_now "/sys/kernel/debug/$setting" 0
  done
  set_for_now "$CONTROL/buffer_mb" 1
  for setting in enable=1 fingerprint=1 "devices=$NULL"; do
    fail_each write_to "$CONTROL/${setting%=*}" "${setting#*=}"
  done
  fail_each open_log
  ((failures >= 4)) || fail "only $failures of the recorder's own set-ups failed"
  write_to "$CONTROL/fingerprint" 0
  write_to "$CONTROL/devices" all
  write_to "$CONTROL/buffer_mb" 16

  null_disk lower
  start_recording
  (($(fail-set-up loop /dev/loop4 /dev/lower) > 0)) || fail "no loop set-up failed"
  (($(fail-set-up table failing /dev/lower) > 0)) || fail "no table failed to load"
  write_to /sys/kernel/config/nullb/lower/power 0
  reset_recorder
  probe_after_grace_period
}
