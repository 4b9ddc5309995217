# Every block that is not data has the class and kind that dumpe2fs gives its place
NOT_ON_STOCK="BPF takes the journal blocks that a mount reads for metadata"
in_guest() {
  local n
  fresh_ext4
  start_recording
  as maker mkdir "$MNT/folder"
  # More extents than fit in the inode.
  for n in 0 2 4 6 8 10 12; do put scatterer "$MNT/folder/sparse" count=1 seek="$n"; done
  settle
  make_cold
  get reader "$MNT/folder/sparse"
  stop_recording
  {
    echo class,detail,first,last
    dumpe2fs "$DISK" 2>/dev/null | sed -nE \
      -e 's/^ +(Block|Inode) bitmap at ([0-9]+).*/metadata,bitmap,\2,\2/p' \
      -e 's/^ +Inode table at ([0-9]+)-([0-9]+).*/metadata,inode table,\1,\2/p'
    debugfs -R 'blocks /folder' "$DISK" 2>/dev/null | awk '{ print "metadata,directory," $1 "," $1 }'
    debugfs -R 'stat /folder/sparse' "$DISK" 2>/dev/null |
      sed -nE 's/.*\(ETB0\):([0-9]+).*/metadata,extent tree,\1,\1/p'
    debugfs -R 'blocks <8>' "$DISK" 2>/dev/null |
      awk -v RS=' ' 'NF { print "journal,," $1 "," $1 }'
  } >places.csv
}

on_host() {
  local placed="causes c JOIN bios b ON b.id = c.bio_id AND c.bytes > 0
    JOIN places p ON b.lba / 8 BETWEEN p.first AND p.last"
  expect "kinds seen" "bitmap directory extent tree inode table" \
    "SELECT DISTINCT p.detail FROM $placed WHERE p.class = 'metadata' ORDER BY 1"
  expect_none "class and kind" "
    SELECT b.lba, b.type, c.class, c.detail, c.comm, p.* FROM $placed
    WHERE c.class != p.class OR (p.class = 'metadata' AND c.detail IS NOT p.detail)"
  expect "the extent tree" "write|scatterer read|reader" "
    SELECT DISTINCT b.type, c.comm FROM $placed WHERE p.detail = 'extent tree' ORDER BY 1 DESC"
}
