# No command writes its output to a disk, under any name
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh

content() { dd "if=$1" bs=64k count=4 iflag=direct status=none | md5sum; }

onto() { "${@:2}" >"$1"; }

in_guest() {
  local before target format trace=/dev/shm/trace.iopro
  fresh_ext4 "$NVME"
  iopro record -q -o "$trace" -- touch "$MNT/file"
  settle
  before=$(content "$NVME")
  ln -sf "$NVME" /dev/shm/link.db
  for target in "$NVME" /dev/shm/link.db; do
    must_fail 'is a block device' iopro record -o "$target" -t 0.1
  done
  must_fail 'is a storage device' iopro record -o "${NVME%n1}" -t 0.1
  must_fail 'is a block device' onto "$NVME" iopro record -o - -t 0.1
  for format in sqlite vcd perfetto blktrace csv jsonl; do
    must_fail 'is a block device' iopro export "$trace" --format "$format" -o "$NVME"
  done
  must_fail 'is a block device' iopro export "$trace" -o /dev/shm/link.db
  for target in report explain print snoop; do
    must_fail 'is a block device' onto "$NVME" iopro "$target" "$trace"
  done
  settle
  [[ $(content "$NVME") == "$before" ]] || fail "the disk was written to"

  # A command's own output is its own business.
  onto "$NULL" iopro record -q -o "$trace" -- echo mine
  [[ $(head -c 4 "$NULL") == mine ]] || fail "the command could not write to a disk"
}
