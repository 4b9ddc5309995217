# A large read is hashed outside the interrupt, or else only its start is, which is counted
VARIANTS=(nvme scsi timer)
NEEDS_ARCH=x86_64
NOT_ON_STOCK=$USES_FINGERPRINTS

in_guest() {
  # This driver ends its requests right in its interrupt.
  if [[ $VARIANT == timer ]]; then slow_disk 1; else use_disk "$VARIANT"; fi
  head -c 64K /dev/urandom >data
  dd if=data "of=$DISK" bs=64k oflag=direct status=none
  set_for_now "$CONTROL/fingerprint" 1
  set_for_now /sys/kernel/tracing/events/workqueue/workqueue_execute_start/enable 1
  : >/sys/kernel/tracing/trace
  start_recording
  get reader "$DISK" bs=64k count=1 iflag=direct
  stop_recording
  remember DEFERRED "$(grep -c complete_deferred /sys/kernel/tracing/trace || true)"
}

on_host() {
  local sectors=128 cut=0
  [[ $VARIANT != timer ]] || sectors=32 cut=1
  expect "sectors hashed, requests cut short, and completions by a worker" "$sectors|$cut|$((1 - cut))" "
    SELECT count(*), (SELECT value FROM stats WHERE name = 'requests_partly_fingerprinted'), $DEFERRED > 0
    FROM fingerprints"
  expect "the last of them" "$(dd if=data skip=$((sectors - 1)) count=1 status=none | md5sum | cut -c 1-32)" \
    "SELECT md5 FROM fingerprints ORDER BY lba DESC LIMIT 1"
}
