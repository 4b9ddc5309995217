# The README's 101 SQLite commits: the totals equal the workload's known counts and the disk's
COMMITS=101

in_guest() {
  local n
  # As scripts/vm makes it, but a quarter of the size.
  mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0,lazy_journal_init=1,nodiscard "$DISK"
  mount_ext4 "$DISK"
  {
    echo 'CREATE TABLE notes (text);'
    for ((n = 1; n < COMMITS; n++)); do echo "INSERT INTO notes VALUES ('note $n');"; done
  } >/tmp/commits.sql
  start_recording
  sqlite3 "$MNT/notes.db" </tmp/commits.sql
  stop_recording
  remember JOURNAL "$(debugfs -R 'blocks <8>' "$DISK" 2>/dev/null | tr ' ' ,)"
}

on_host() {
  local written in_journal
  # A commit writes both pages of the database. Before that it writes their old content and a
  # header to the rollback journal, which makes three blocks, and then the header's block again.
  # The first commit has no old content to save.
  local database=$((COMMITS * 2 * 4096)) rollback=$(((COMMITS * 4 - 2) * 4096))
  expect_data "sqlite3|$MNT/notes.db|$database" "sqlite3|$MNT/notes.db-journal|$rollback"
  expect "rollback journals deleted" $COMMITS "SELECT count(*) FROM syscalls WHERE type GLOB 'unlink*'"

  written=$(sql "SELECT 512 * sum(iif(moment = 'stop', written, -written)) FROM counters")
  in_journal=$(sql "SELECT sum(size) FROM requests WHERE type = 'write' AND lba / 8 IN (${JOURNAL%,})")
  expect "each class, by the journal's place on the disk and the disk's counter" \
    "data|sqlite3|$((database + rollback)) journal|sqlite3|$in_journal
metadata|sqlite3|$((written - database - rollback - in_journal))" \
    "SELECT class, comm, sum(bytes) FROM stored GROUP BY 1, 2 ORDER BY 1"
  expect "the files that every byte is charged to" "$MNT/notes.db $MNT/notes.db-journal" \
    "SELECT DISTINCT path FROM stored ORDER BY 1"
}
