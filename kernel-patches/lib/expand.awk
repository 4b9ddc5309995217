# Usage: awk -v version=VERSION -f hunks.awk -f expand.awk LAYER.hunks
#
# Prints one version's patch, as a unified diff.

function range(first, count) { return first (count == 1 ? "" : "," count) }

# Returns by how many lines the hunk makes its file grow.
function print_hunk(hunk, growth,  i, body, before, after) {
  for (i = 1; i <= lines[hunk]; i++) {
    if (!has(only[hunk, i], version)) continue
    body = body text[hunk, i] "\n"
    before += text[hunk, i] ~ /^[- ]/
    after += text[hunk, i] ~ /^[+ ]/
  }
  printf "@@ -%s +%s @@%s\n%s", range(start[hunk, version], before),
    range(start[hunk, version] + growth, after),
    place[hunk, version] == "" ? "" : " " place[hunk, version], body
  return after - before
}

# Functions move between versions, and patch needs the hunks in the order of their lines.
function print_file(file,  i, j, hunk, count, sorted, growth) {
  for (i = 1; i <= hunks[file]; i++) {
    hunk = hunk_at[file, i]
    if (!((hunk, version) in start)) continue
    for (j = ++count; j > 1 && start[sorted[j - 1], version] > start[hunk, version]; j--)
      sorted[j] = sorted[j - 1]
    sorted[j] = hunk
  }
  if (count) printf "--- a/%s\n+++ b/%s\n", file_name[file], file_name[file]
  for (i = 1; i <= count; i++) growth += print_hunk(sorted[i], growth)
}

END {
  printf "%s", description
  for (file = 1; file <= files; file++) print_file(file)
}
