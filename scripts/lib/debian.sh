# shellcheck shell=bash
# Unpacks packages of any Debian suite into a folder, without root and without
# touching the system's apt configuration.

# The first mirror that this system uses for Debian's main archive.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk '$2 ~ /^(bookworm|stable|oldstable)$/ && $3 == "main" && $1 !~ /^cdrom:/ && !found++ {
           print $1 }'
}

# unpack_debian SUITE PACKAGE.. FOLDER: also notes each one's version in FOLDER/PACKAGE.version.
unpack_debian() (
  local suite=$1 packages=("${@:2:$#-2}") folder=${!#} mirror archive
  say "fetching ${packages[*]} from $suite"
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt's sources name no mirror of Debian 12"
  mkdir -p "$folder/apt/lists/partial"
  cd "$folder/apt" || exit
  echo "deb $mirror $suite main" >sources.list
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)"
    -o Dir::State::status=/dev/null -o Acquire::Retries=3)
  "${apt[@]}" update >&2
  "${apt[@]}" download "${packages[@]}" >&2
  for archive in *.deb; do
    dpkg-deb --extract "$archive" "$folder"
    dpkg-deb --field "$archive" Version >"$folder/${archive%%_*}.version"
  done
  cd .. && rm -rf apt
)
