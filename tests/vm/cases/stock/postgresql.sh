# The Debian package installs, and records a running PostgreSQL as its own figures describe it
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
NEEDS_FLAVOUR=stock NEEDS_ARCH=x86_64 TIMEOUT=300
[[ $ROOT_FROM == host ]] || NOT_ON_STOCK="the small Debian has no apt and no PostgreSQL"
COMMITS=101 DATA=/mnt/disk/cluster

postgres_program() { echo /usr/lib/postgresql/*/bin/"$1"; }

# PostgreSQL refuses to run as root.
unprivileged() {
  if ((EUID == 0)); then setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; else "$@"; fi
}

# initdb would take a minute under emulation.
before_boot() {
  local folder
  cpack --config "$ROOT/build/CPackConfig.cmake" -B package
  folder=$(unprivileged mktemp -d -p /tmp)
  (cd / && unprivileged "$(postgres_program initdb)" --no-sync --auth=trust --username=postgres \
    --locale=C --wal-segsize=1 "$folder/cluster")
  tar -C "$folder" --exclude=base/1 --exclude=base/4 -cf cluster.tar cluster
  rm -r "$folder"
}

# With no sources, apt must find all that the package depends on among what is installed. Triggers are
# left pending, as man-db's takes minutes under emulation.
install_package() {
  apt-get -qy -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=- -o Dir::Cache::pkgcache= \
    -o DPkg::Options::=--no-triggers -o DPkg::ConfigurePending=false -o PackageManager::Configure=all \
    install ./package/iopro_*.deb
}

start_server() {
  tar -C "$MNT" -xf cluster.tar
  chown -R nobody "$DATA"
  # The server then writes only when it is told to.
  (cd / && unprivileged "$(postgres_program postgres)" -D "$DATA" -h '' -k /tmp -c autovacuum=off \
    -c wal_level=minimal -c max_wal_senders=0 -c bgwriter_lru_maxpages=0 -c wal_writer_delay=10s \
    -c min_wal_size=32MB -c shared_buffers=16MB) &
  defer wait $!
  defer pkill -INT -o -x postgres
  wait_until "$(postgres_program pg_isready)" -q -h /tmp
}

in_guest() {
  local psql=("$(postgres_program psql)" -XqAt -v ON_ERROR_STOP=1 -h /tmp -U postgres) n
  install_package
  fresh_ext4
  stop_background_writeback
  start_server
  "${psql[@]}" -c 'CREATE TABLE notes (text text)' -c CHECKPOINT
  {
    echo "SELECT 'BACKEND=' || pg_backend_pid(); SELECT pg_current_wal_lsn() AS first \\gset"
    for ((n = 0; n < COMMITS; n++)); do echo "INSERT INTO notes VALUES (repeat('x', 1000));"; done
    echo "SELECT 'WAL_BYTES=' || (pg_current_wal_lsn() - :'first'); CHECKPOINT;"
    echo "SELECT 'TABLE_FILE=$DATA/' || pg_relation_filepath('notes');"
    echo "SELECT 'TABLE_BYTES=' || pg_relation_size('notes');"
    echo "SELECT 'CHECKPOINTER=' || pid FROM pg_stat_activity WHERE backend_type = 'checkpointer';"
  } >/tmp/commits.sql

  before_record
  /usr/bin/iopro record -o run.iopro -- "${psql[@]}" -f /tmp/commits.sql >>facts
  after_record
}

on_host() {
  expect_same "the recorder" "SELECT 'bpf'" "SELECT value FROM trace_info WHERE name = 'recorder'"
  expect "the table's pages, which the checkpointer wrote last" "$CHECKPOINTER|$TABLE_BYTES" \
    "SELECT pid, sum(bytes) FROM stored WHERE class = 'data' AND path = '$TABLE_FILE' GROUP BY 1"
  # The WAL writer may get to a commit's record first.
  expect_between "the backend's syncs of the WAL, one for each commit" $((COMMITS - 5)) $((COMMITS + 2)) \
    "SELECT count(*) FROM syscalls WHERE pid = $BACKEND AND type = 'fdatasync' AND path GLOB '$DATA/pg_wal/*'"
  # Each commit writes the 8 KiB pages that its records touch.
  expect_between "the WAL's bytes on the disk" "$WAL_BYTES" $((WAL_BYTES + (COMMITS + 4) * 2 * 8192)) \
    "SELECT sum(bytes) FROM stored WHERE class = 'data' AND path GLOB '$DATA/pg_wal/0*'"
  expect "who caused the data, the journal and the metadata" postgres "SELECT DISTINCT comm FROM stored"
}
