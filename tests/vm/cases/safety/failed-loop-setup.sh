# A loop device whose set-up failed lies on nothing, also once the other device is freed
APPEND=init_on_free=1

in_guest() {
  fresh_ext4
  truncate -s 8M "$MNT/image"
  losetup /dev/loop5 "$MNT/image"
  (($(fail-set-up bad-loop /dev/loop4 /dev/loop5) == 1)) || fail "the kernel took the block size"
  losetup --detach /dev/loop5
  wait_until fail-set-up remove-loop /dev/loop5 -
  umount "$MNT"
  sleep 2
  start_recording
  get prober /dev/loop4 count=1
  get reader "$NULL" count=3 iflag=direct
  stop_recording
}

on_host() {
  expect "devices, and whether they are leaves" "loop4|1 nullb0|1" "SELECT name, leaf FROM devices ORDER BY 1"
}
