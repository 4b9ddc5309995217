-- Views that answer common questions; docs/queries.md shows each in use. They add up the narrow
-- tables by number and look names up afterwards, which is several times faster than the reverse.

-- The causes that totals count: reads, writes and zeroing on leaf disks.
CREATE VIEW _counted AS
SELECT thread_id, file_id, path_id, class_id, via_id, bytes,
  type_id = 0 AS is_read,
  type_id != 0 AS is_write,
  class_id = 0 AS is_data,
  class_id = 1 AS is_metadata,
  class_id = 2 AS is_journal
FROM _cause_totals
WHERE type_id IN (0, 1, 4) AND device_id IN (SELECT id FROM devices WHERE leaf);

CREATE VIEW _io_by_thread AS
SELECT pid, program AS comm, cgroup, read_bytes, written_bytes, data_bytes, journal_bytes, metadata_bytes
FROM (
  SELECT thread_id,
    sum(bytes * is_read) AS read_bytes,
    sum(bytes * is_write) AS written_bytes,
    sum(bytes * is_write * is_data) AS data_bytes,
    sum(bytes * is_write * is_journal) AS journal_bytes,
    sum(bytes * is_write * is_metadata) AS metadata_bytes
  FROM _counted GROUP BY thread_id)
LEFT JOIN _threads ON _threads.id = thread_id;

-- Disk bytes by the process that caused them. The last three columns are parts of written_bytes.
CREATE VIEW io_by_process AS
SELECT pid, comm,
  sum(read_bytes) AS read_bytes,
  sum(written_bytes) AS written_bytes,
  sum(data_bytes) AS data_bytes,
  sum(journal_bytes) AS journal_bytes,
  sum(metadata_bytes) AS metadata_bytes
FROM _io_by_thread GROUP BY pid, comm;

CREATE VIEW io_by_cgroup AS
SELECT cgroup, sum(read_bytes) AS read_bytes, sum(written_bytes) AS written_bytes
FROM _io_by_thread GROUP BY cgroup;

-- A file's journal and metadata bytes count with its data, under its last name. Bytes of no file
-- have a NULL path.
CREATE VIEW io_by_file AS
SELECT (SELECT path FROM _paths WHERE id = coalesce(final_id, path_id)) AS path,
  sum(bytes * is_read) AS read_bytes,
  sum(bytes * is_write) AS written_bytes
FROM _counted LEFT JOIN _final_paths USING (file_id, path_id)
GROUP BY coalesce(final_id, path_id);

-- Bytes sent to each partition, stacked device or whole disk. Stacked levels each have a row.
CREATE VIEW io_by_volume AS
SELECT (SELECT name FROM devices WHERE id = volume_id) AS volume,
  sum(size * (type_id = 0)) AS read_bytes,
  sum(size * (type_id IN (1, 4))) AS written_bytes
FROM _bios
WHERE id NOT IN (SELECT child_id FROM bio_links WHERE kind = 'split')
GROUP BY volume_id;

-- All finished calls but the recorder's own. The layers add up to total_ns; flush_ns and others_ns
-- overlap them.
CREATE VIEW time_by_layer AS
SELECT sum(total_ns) AS total_ns, sum(syscall_ns) AS syscall_ns, sum(vfs_ns) AS vfs_ns,
  sum(fs_ns) AS fs_ns, sum(cache_ns) AS cache_ns, sum(journal_ns) AS journal_ns,
  sum(block_ns) AS block_ns, sum(driver_ns) AS driver_ns, sum(device_ns) AS device_ns,
  sum(wake_ns) AS wake_ns, sum(flush_ns) AS flush_ns, sum(others_ns) AS others_ns
FROM latency
WHERE syscall_id NOT IN
  (SELECT id FROM _syscalls WHERE thread_id IN (SELECT id FROM _threads WHERE recorder));

-- Each wait, with the request that it was for and that request's main owner.
CREATE VIEW call_waits AS
SELECT w.syscall_id, w.start_ns, w.end_ns - w.start_ns AS wait_ns, w.kind, w.commit_id,
  w.request_id, r.type, r.size,
  (SELECT comm FROM _threads WHERE id =
    (SELECT owner_thread_id FROM _requests WHERE id = w.request_id)) AS main_owner
FROM waits w LEFT JOIN requests r ON r.id = w.request_id;

-- How much of a call's reading was served from memory. Pending bytes were already on their way.
CREATE VIEW cached_reads AS
SELECT syscall_id,
  sum(size * (type = 'hit')) AS hit_bytes,
  sum(size * (type = 'pending')) AS pending_bytes,
  sum(size * (type = 'miss')) AS miss_bytes
FROM cache_ops WHERE type IN ('hit', 'pending', 'miss') GROUP BY syscall_id;

CREATE VIEW readahead_by_file AS
SELECT path, sum(size) AS readahead_bytes, sum(used) AS used_bytes,
  sum(size - used) AS wasted_bytes
FROM cache_ops WHERE type = 'readahead' GROUP BY path;

-- Requests by the second of the trace in which they began. One is sequential if it starts where
-- the request just before it ended, on the same disk.
CREATE VIEW io_by_second AS
SELECT (start_ns - (SELECT value FROM trace_info WHERE name = 'start_ns')) / 1000000000 AS second,
  count(*) AS requests,
  sum(size * (type_id IN (0, 1, 4))) AS bytes,
  count(*) FILTER (WHERE lba = previous_end) AS sequential,
  CAST(avg(end_ns - start_ns) AS INTEGER) AS mean_ns
FROM (
  SELECT start_ns, end_ns, size, type_id, lba,
    lag(lba + size / 512) OVER (PARTITION BY device_id ORDER BY id) AS previous_end
  FROM _requests WHERE device_id IN (SELECT id FROM devices WHERE leaf))
GROUP BY 1;

-- One row: the trace is whole if all of it is 0.
CREATE VIEW completeness AS
SELECT
  (SELECT coalesce(sum(value), 0) FROM stats WHERE name = 'events_lost') AS events_lost,
  (SELECT count(*) FROM gaps) AS gaps,
  (SELECT coalesce(sum(bytes), 0) FROM causes
   WHERE via = 'unknown' AND type IN ('read', 'write', 'write-zeroes')
     AND device IN (SELECT name FROM devices WHERE leaf)) AS unknown_bytes,
  (SELECT coalesce(sum(value), 0) FROM stats WHERE name = 'bytes_still_dirty') AS still_dirty_bytes,
  (SELECT count(*) FROM requests WHERE end_ns IS NULL) AS unfinished_requests,
  (SELECT coalesce(sum(value), 0) FROM stats WHERE name = 'metadata_still_dirty') AS still_dirty_metadata,
  (SELECT coalesce(sum(value), 0) FROM stats WHERE name = 'layers_off') AS layers_off,
  (SELECT coalesce(sum(value), 0) FROM stats WHERE name = 'switched_off') AS switched_off,
  (SELECT coalesce(sum(value), 0) FROM stats WHERE name = 'damaged_places') AS damaged_places;
