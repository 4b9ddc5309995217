# Fingerprints are off unless asked for, and then equal md5sum of each sector
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
NOT_ON_STOCK=$USES_FINGERPRINTS

in_guest() {
  local sector
  head -c $((24 * 512)) /dev/urandom >/dev/shm/content
  echo lba,md5 >digests.csv
  for sector in {0..23}; do
    echo "$((80 + sector)),md5 $(dd if=/dev/shm/content skip="$sector" count=1 status=none | md5sum)"
  done >>digests.csv
  iopro record -o plain.iopro -- dd if="$NVME" of=/dev/null bs=4k count=3 iflag=direct status=none
  before_record
  iopro record -o run.iopro --fingerprint -- sh -ec "
    dd if=/dev/shm/content of=$NVME bs=4k seek=10 oflag=direct status=none
    dd if=$NVME of=/dev/null bs=12k count=1 skip=40960 iflag=direct,skip_bytes status=none"
  after_record
}

on_host() {
  local type
  for type in write read; do
    expect_same "sectors of the ${type}s" "SELECT lba, substr(md5, 5, 32) FROM digests" \
      "SELECT f.lba, md5 FROM fingerprints f JOIN requests r ON r.id = f.request_id
       WHERE r.type = '$type' ORDER BY 1"
  done
  iopro export plain.iopro -o run.db
  expect "without the option" "3|0" \
    "SELECT count(*), (SELECT count(*) FROM fingerprints) FROM requests WHERE type = 'read'"
}
