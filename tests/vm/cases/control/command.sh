# iopro record flushes what its command dirtied, and exits as the command did
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(sync no-sync)
[[ $VARIANT == sync ]] || GAPS=yes

in_guest() {
  local status=0 options=()
  [[ $VARIANT == sync ]] || options=(--no-sync)
  fresh_ext4
  before_record
  SUDO_UID=1234 SUDO_GID=1235 iopro record -o /dev/shm/run.iopro -b 16 "${options[@]}" -- \
    sh -c "dd if=/dev/zero of=$MNT/file bs=4k count=11 status=none; exit 42" || status=$?
  after_record
  ((status == 42)) || fail "the exit status is $status"
  [[ $(stat -c %a:%u:%g /dev/shm/run.iopro) == 600:1234:1235 ]] || fail "not the user's alone"
  zstd -qt /dev/shm/run.iopro
  cat /dev/shm/run.iopro >run.iopro
  rm /dev/shm/run.iopro
}

on_host() {
  if [[ $VARIANT == sync ]]; then
    expect_data "dd|$MNT/file|45056"
  else
    expect "requests that write, and bytes left dirty" "0|45056" \
      "SELECT count(*), $(stat_of bytes_still_dirty) FROM stored"
  fi
}
