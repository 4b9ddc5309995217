# With filters, the trigger fires on the call that meets them all, and on no slow call before it
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(name user)
GAPS=yes

in_guest() {
  local filters=(--comm 'wan*' --comm other --type fdatasync)
  [[ $VARIANT == name ]] || filters=(--uid '7,1234' --type 'f*sync')
  slow_disk 60
  remember SLOW "$DISK"
  chmod 666 "$DISK"
  ln -sf "$(type -P dd)" /tmp/as/wanted
  before_record
  iopro_in_background record -o run.iopro --mode ring --trigger 50ms "${filters[@]}"
  put unwanted "$DISK" count=1 conv=fdatasync
  wanted oflag=direct
  [[ $VARIANT == user ]] || wanted conv=fsync
  wanted conv=fdatasync seek=77
  wait_until grep -q 'stopped just after a slow call' said
  wait "$IOPRO_PID"
  after_record
}

wanted() {
  setpriv --reuid 1234 /tmp/as/wanted if=/dev/zero "of=$DISK" bs=4k count=1 status=none "$@"
}

on_host() {
  expect_explain_opens_on "fdatasync|wanted|$SLOW" 0
  expect "slow calls that did not fire it" "unwanted|fdatasync wanted|write" "
    SELECT comm, type FROM syscalls
    WHERE end_ns - start_ns > 50000000 AND path = '$SLOW' AND (comm = 'unwanted' AND type GLOB '*sync' OR type = 'write')
    GROUP BY 1, 2 ORDER BY 1"
}
