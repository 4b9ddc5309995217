# A start that fails keeps the older file, and the default buffer shrinks to fit
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh

in_guest() {
  local available
  mkdir -p /mnt/hog
  mount -t tmpfs -o size=100% hog /mnt/hog
  defer umount /mnt/hog
  echo older >kept.iopro
  before_record
  available=$(awk '/^MemAvailable/ { print $2 }' /proc/meminfo)
  fallocate -l $((available - 120000))k /mnt/hog/file

  must_fail 'cannot spare a buffer of 400 MiB' iopro record -o kept.iopro -b 400 -t 1
  must_fail 'cannot spare a buffer of 400 MiB' iopro record -o new.iopro -b 400 -t 1
  [[ $(<kept.iopro) == older ]] || fail "the older file was replaced"
  [[ ! -e new.iopro && -z $(find . -name '.iopro-*') ]] || fail "a failed start left a file"
  iopro record -o kept.iopro --mode ring -s 26 -t 0.1

  echo older >run.iopro
  iopro record -o run.iopro -- dd "if=$NULL" of=/dev/null count=17 iflag=direct status=none 2>said
  grep -E 'memory is short, so the buffer has [0-9]{2} MiB' said
  after_record
}

on_host() { expect "reads" 17 "SELECT count(*) FROM loaded WHERE comm = 'dd'"; }
