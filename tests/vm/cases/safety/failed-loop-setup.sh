# A loop device whose set-up failed lies on nothing, also once the other device is freed
. tests/vm/lib/stale-loop.sh
APPEND=init_on_free=1

in_guest() {
  [[ $FLAVOUR != stock ]] || modprobe loop
  fresh_ext4
  truncate -s 8M "$MNT/image"
  losetup /dev/loop5 "$MNT/image"
  (($(fail-set-up bad-loop /dev/loop4 /dev/loop5) == 1)) || fail "the kernel took the block size"
  losetup --detach /dev/loop5
  wait_until fail-set-up remove-loop /dev/loop5 -
  umount "$MNT"
  probe_after_grace_period
}
