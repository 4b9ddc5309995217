# Reads a .hunks file, whose format KERNELS.md describes, for the script that is run with this one.
#
#   description                    the text before the first file
#   file_name[1..files]
#   hunk_at[FILE, 1..hunks[FILE]]  the numbers of a file's hunks
#   start[HUNK, VERSION]           its first line in that version's file; unset if the version lacks it
#   place[HUNK, VERSION]           the function that it is in
#   text[HUNK, 1..lines[HUNK]]     as in a unified diff
#   only[HUNK, LINE]               the versions that have that line, as ",5.10,6.1,"

function fail(message) {
  print FILENAME ":" FNR ": " message >"/dev/stderr"
  failed = 1
  exit 1
}

function has(list, version) { return index(list, "," version ",") }

function add_file(name) {
  if (!(name in file_number)) file_name[file_number[name] = ++files] = name
  return file_number[name]
}

function add_hunk(file) { return hunk_at[file, ++hunks[file]] = ++all_hunks }

function read_heading(heading,  at, count, words, i, pair) {
  at = index(heading, " @@")
  if (!at) fail("a hunk's heading needs a second @@")
  hunk = add_hunk(file)
  hunk_versions = ","
  count = split(substr(heading, 1, at), words, " ")
  for (i = 1; i <= count; i++) {
    if (words[i] !~ /^[0-9]+\.[0-9]+:[0-9]+$/) fail("'" words[i] "' is not VERSION:LINE")
    split(words[i], pair, ":")
    start[hunk, pair[1]] = pair[2] + 0
    place[hunk, pair[1]] = substr(heading, at + 4)
    hunk_versions = hunk_versions pair[1] ","
  }
}

function read_line(line,  list, count, names, i) {
  if (!hunk) fail("this line is in no hunk")
  list = hunk_versions
  if (match(line, /^[0-9.,]+\|/)) {
    list = "," substr(line, 1, RLENGTH - 1) ","
    count = split(substr(line, 1, RLENGTH - 1), names, ",")
    line = substr(line, RLENGTH + 1)
    for (i = 1; i <= count; i++) {
      if (!has(hunk_versions, names[i])) fail("the hunk's heading does not name " names[i])
      if (line ~ /^@/) place[hunk, names[i]] = substr(line, 3)
    }
    if (line ~ /^@/) return
  }
  # Editors strip the space from an empty line of context.
  if (line == "") line = " "
  if (line !~ /^[-+ \\]/) fail("a line must begin with a space, + or -, or with versions and |")
  text[hunk, ++lines[hunk]] = line
  only[hunk, lines[hunk]] = list
}

FILENAME == ARGV[1] {
  if (/^File: /) {
    file = add_file($2)
    hunk = 0
  } else if (!files) {
    description = description $0 "\n"
  } else if (/^@@ /) {
    read_heading(substr($0, 4))
  } else {
    read_line($0)
  }
  next
}

END { if (failed) exit 1 }
