# Two processes that take turns at the same work get the same share of what they write together
. tests/vm/lib/file-systems.sh
VARIANTS=(xfs ext4 f2fs)
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != f2fs* ]] || NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  local files=1900
  "fresh_$VARIANT"
  # More calls than the linker keeps for one commit.
  [[ $VARIANT != xfs ]] || files=9000
  mkdir "$MNT"/{left,right}
  start_recording
  take-turns "$MNT" "$files"
  stop_recording
}

on_host() {
  expect_between "left's thousandths of their bytes" 480 520 "
    SELECT 1000 * sum(bytes) FILTER (WHERE comm = 'left') / sum(bytes) FROM stored
    WHERE comm IN ('left', 'right')"
}
