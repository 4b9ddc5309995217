# Files that were opened before the start have their full paths, also in a container
NEEDS_FLAVOUR=stock

is_stopped() { [[ $(ps -o state= "$1") == T ]]; }

in_guest() {
  local contained
  fresh_ext4
  stop_background_writeback
  mkdir -p "$MNT"/{a/b/c/d,old,volume,bound} /tmp/{data,elsewhere}
  mount --bind "$MNT/bound" /tmp/elsewhere
  defer umount /tmp/elsewhere
  put earlier "$MNT/a/cold" count=11 conv=fsync
  get evictor "$MNT/a/cold" count=0 iflag=nocache
  exec 3>"$MNT/a/b/c/d/deep" 4>"$MNT/old/name" 5>/tmp/elsewhere/file 6<"$MNT/a/cold"
  # shellcheck disable=SC2016 # for that shell
  unshare --mount sh -ec 'mount --bind "$0" /tmp/data; exec >/tmp/data/inside; kill -STOP $$
    exec dd if=/dev/zero bs=4k count=7 status=none' "$MNT/volume" &
  contained=$!
  wait_until is_stopped "$contained"
  mv "$MNT/old" "$MNT/new"
  mv "$MNT/new/name" "$MNT/new/renamed"

  start_recording
  as deep head -c 8192 /dev/zero >&3
  as renamed head -c 12288 /dev/zero >&4
  as bound head -c 20480 /dev/zero >&5
  as reader dd of=/dev/null bs=4k status=none <&6
  kill -CONT "$contained"
  wait "$contained"
  stop_recording
  exec 3>&- 4>&- 5>&- 6<&-
}

on_host() {
  expect_data "bound|/tmp/elsewhere/file|20480" "dd|/tmp/data/inside|28672" \
    "deep|$MNT/a/b/c/d/deep|8192" "renamed|$MNT/new/renamed|12288"
  expect "data read" "reader|$MNT/a/cold|45056" \
    "SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1, 2"
  expect_none "every read and write has a path" \
    "SELECT * FROM syscalls WHERE type IN ('read', 'write') AND path IS NULL"
}
