# shellcheck shell=bash
# For the cases in which /dev/loop4 fails to be set up on a device that is then freed.

# Announcing the loop device would follow any pointer that the failure left behind.
probe_after_grace_period() {
  sleep 2
  start_recording
  get prober /dev/loop4 count=1
  get reader "$NULL" count=3 iflag=direct
  stop_recording
}

on_host() {
  expect "devices, and whether they are leaves" "loop4|1 nullb0|1" \
    "SELECT name, leaf FROM devices ORDER BY 1"
}
