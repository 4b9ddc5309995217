# Usage: awk -v version=VERSION -v versions='ALL..' -f hunks.awk -f merge.awk LAYER.hunks DIFF
#
# Prints the .hunks file with one version's hunks replaced by those of a unified diff. Each new hunk
# is joined to the old one that it resembles most, so that the lines which they share stand once.

/^--- a\// { file = add_file(substr($2, 3)); getline; next }

/^@@ / {
  new = new_at[file, ++new_hunks[file]] = ++all_hunks
  new_start[new] = substr($2, 2) + 0
  sub(/^@@[^@]*@@ ?/, "")
  # A function's arguments change more often than its name.
  sub(/\(.*/, "(")
  new_place[new] = $0
  next
}

{ text[new, ++lines[new]] = $0 }

# What it is worth to share a line. Above all, a hook should be written once.
function worth(line) { return line ~ /^[-+].*iopro/ ? 100 : line ~ /^[-+].*[a-z]/ ? 20 : line ~ /[a-z]/ ? 3 : 1 }

# Fills best[I, J] with the highest worth that can be shared from line I of `old` and line J of
# `new` on. Ties go to the lines that this version had before, so that a refresh moves nothing.
function compare(old, new,  i, j, shared) {
  for (i = lines[old] + 1; i; i--) {
    for (j = lines[new] + 1; j; j--) {
      if (i > lines[old] || j > lines[new]) { best[i, j] = 0; continue }
      best[i, j] = best[i + 1, j] > best[i, j + 1] ? best[i + 1, j] : best[i, j + 1]
      if (text[old, i] != text[new, j]) continue
      shared = best[i + 1, j + 1] + 100 * worth(text[old, i]) + (has(only[old, i], version) > 0)
      if (shared > best[i, j]) best[i, j] = shared
    }
  }
  return best[1, 1]
}

# Hunks are alike if they are in the same function, or share a hook or much of their context.
function likeness(old, new,  score, v, same_place) {
  for (v = 1; v <= version_count; v++)
    same_place += (old, all[v]) in start && place[old, all[v]] == new_place[new]
  score = compare(old, new) + (same_place ? 1000 : 0)
  if ((old, version) in start && start[old, version] == new_start[new]) score += 1000000
  return score > 1200 ? score : 0
}

function without_version(list) { return has(list, version) ? \
  substr(list, 1, has(list, version)) substr(list, has(list, version) + length(version) + 2) : list }

# Gives this version the lines and position of `new` in hunk `old`, in place of those that it had.
function join(old, new,  i, j, count, joined, list) {
  compare(old, new)
  for (i = j = 1; i <= lines[old] || j <= lines[new];) {
    count++
    if (i <= lines[old] && best[i, j] == best[i + 1, j]) {
      joined[count] = text[old, i]
      list[count] = without_version(only[old, i++])
    } else if (i > lines[old] || best[i, j] == best[i, j + 1]) {
      joined[count] = text[new, j++]
      list[count] = "," version ","
    } else {
      joined[count] = text[new, j++]
      list[count] = without_version(only[old, i++]) version ","
    }
  }
  for (lines[old] = i = 0; ++i <= count; lines[old] = i) {
    text[old, i] = joined[i]
    only[old, i] = list[i]
  }
  start[old, version] = new_start[new]
  place[old, version] = new_place[new]
}

# Pairs old and new hunks, the most alike first. Fills partner[] for both.
function pair_hunks(file,  i, j, old, new, score, top) {
  for (i = 1; i <= hunks[file]; i++)
    for (j = 1; j <= new_hunks[file]; j++)
      if (top = likeness(hunk_at[file, i], new_at[file, j])) score[i, j] = top
  do {
    top = 0
    for (i = 1; i <= hunks[file]; i++) {
      for (j = 1; j <= new_hunks[file] && !partner[hunk_at[file, i]]; j++) {
        if (!((i, j) in score) || partner[new_at[file, j]] || score[i, j] <= top) continue
        top = score[i, j]; old = hunk_at[file, i]; new = new_at[file, j]
      }
    }
    if (top) { partner[old] = new; partner[new] = old }
  } while (top)
}

# The versions of `hunk` that are in `list`, as the prefix of a line. Empty if that is all of them.
function prefix(hunk, list,  v, names, others) {
  for (v = 1; v <= version_count; v++) {
    if (!((hunk, all[v]) in start)) continue
    if (has(list, all[v])) names = names "," all[v]; else others = 1
  }
  return others ? substr(names, 2) "|" : ""
}

# The heading names the newest version's function, and a line follows for each other name.
function heading(hunk,  v, positions, newest, lists, list, more) {
  for (v = 1; v <= version_count; v++) {
    if (!((hunk, all[v]) in start)) continue
    positions = positions " " all[v] ":" start[hunk, all[v]]
    newest = place[hunk, all[v]]
    lists[newest] = lists[newest] "," all[v] ","
  }
  if (positions == "") return ""
  delete lists[newest]
  for (v = 1; v <= version_count; v++) {
    if (!((hunk, all[v]) in start) || !(place[hunk, all[v]] in lists)) continue
    more = more prefix(hunk, lists[place[hunk, all[v]]]) "@ " place[hunk, all[v]] "\n"
    delete lists[place[hunk, all[v]]]
  }
  return "@@" positions " @@" (newest == "" ? "" : " " newest) "\n" more
}

function format_hunk(hunk,  result, i) {
  result = heading(hunk)
  for (i = 1; i <= lines[hunk]; i++)
    if (only[hunk, i] != ",") result = result prefix(hunk, only[hunk, i]) text[hunk, i] "\n"
  return result
}

# The new hunks from `first` on that have no partner, up to the next that has one.
function format_unpaired(file, first,  result, empty) {
  for (; first <= new_hunks[file] && !partner[new_at[file, first]]; first++) {
    join(empty = ++all_hunks, new_at[file, first])
    result = result format_hunk(empty)
  }
  return result
}

function print_file(file,  result, i, j, old) {
  pair_hunks(file)
  result = format_unpaired(file, 1)
  for (i = 1; i <= hunks[file]; i++) {
    old = hunk_at[file, i]
    # With no partner, this joins an empty hunk, which takes the version out of every line.
    join(old, partner[old] ? partner[old] : ++all_hunks)
    if (!partner[old]) delete start[old, version]
    result = result format_hunk(old)
    for (j = 1; j <= new_hunks[file]; j++)
      if (new_at[file, j] == partner[old]) result = result format_unpaired(file, j + 1)
  }
  if (result != "") printf "File: %s\n%s", file_name[file], result
}

END {
  version_count = split(versions, all, " ")
  printf "%s", description
  for (file = 1; file <= files; file++) print_file(file)
}
