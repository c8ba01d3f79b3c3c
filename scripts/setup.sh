#!/bin/sh
# The Makefile's set-up steps. Each does nothing when its work is already done.
#   setup.sh packages GROUP...   Debian packages for: build, test, lint, bench
#   setup.sh modules             node_modules, as package-lock.json describes it
#   setup.sh agents              the real agents that tests record, in scripts/agents
#   setup.sh link                the journal command, in $PREFIX/bin
#   setup.sh mount DIR           a detached mount at DIR
set -eu
cd "$(dirname "$0")/.."
journal=$PWD/dist/bin/journal.js

fail() {
  echo "setup: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "this step needs root, and there is no sudo: $*"
  fi
}

# need PACKAGE [COMMAND]: tools count wherever they came from, so look for the command, not the package.
need() { has "${2:-$1}" || missing="$missing $1"; }

# The programs of mariadb-server, without the system service that it would start.
need_mariadb() {
  need mariadb-server-core mariadb-install-db
  need mariadb-client-core my_print_defaults
}

need_agent_tools() {
  need git
  need ripgrep rg
  PATH=$PATH:/usr/sbin need iproute2 ip
}

packages() {
  missing=
  for group; do
    case $group in
      build)
        need nodejs node
        need npm
        need g++
        need python3
        need pkg-config
        need fuse3 fusermount3
        pkg-config --exists fuse3 2>/dev/null || missing="$missing libfuse3-dev"
        ;;
      test)
        need dash
        need jq
        need rsync
        need openssl
        need curl
        need bubblewrap bwrap
        need radosgw
        need ceph-mon
        need ceph-osd
        need bsdutils script
        need strace
        need socat
        need faketime
        need tmux
        need inotify-tools inotifywait
        need rclone
        PATH=$PATH:/usr/sbin need davfs2 mount.davfs
        need golang-go go
        [ -d /usr/share/gocode/src/golang.org/x/mod/sumdb ] || missing="$missing golang-golang-x-mod-dev"
        need chromium
        need mariadb-client mariadb-dump
        need_agent_tools
        need_mariadb
        ;;
      lint) need shellcheck ;;
      bench)
        # Debian's redis-server package adds only a system service and a link to this package's program.
        need redis-tools redis-check-rdb
        need_mariadb
        need_agent_tools
        need curl
        need bubblewrap bwrap
        need strace
        need chromium
        ;;
      *) fail "unknown package group: $group" ;;
    esac
  done
  if [ -n "$missing" ]; then
    has apt-get || fail "install your system's equivalent of these Debian packages, then try again:$missing"
    as_root apt-get update -qq
    # shellcheck disable=SC2086 # one word for each package
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
  fi
  node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)' ||
    fail "Node $(node --version) is too old: install 20.19 or later, from https://nodejs.org for example"
}

# Compares versions, not file times: a checkout touches the lock, and a reinstall compiles SQLite for minutes.
modules_match_lock() {
  node -e 'const { packages } = require("./package-lock.json");
    for (const [path, { version, optional }] of Object.entries(packages)) {
      if (!path || optional) continue;
      if (JSON.parse(fs.readFileSync(path + "/package.json")).version !== version) process.exit(1);
    }' 2>/dev/null
}

modules() {
  modules_match_lock || npm ci --include=dev --ignore-scripts --no-audit --no-fund
  # This also fails after a change of Node version.
  if ! node -e 'new (require("better-sqlite3"))(":memory:")' 2>/dev/null; then
    echo "Building better-sqlite3. Without a prebuilt binary this takes a few minutes."
    JOBS=max npm rebuild --ignore-scripts=false better-sqlite3
  fi
}

agents() {
  cd scripts/agents
  ! cmp -s package-lock.json node_modules/installed.json || return 0
  npm ci --ignore-scripts --no-audit --no-fund
  # These two put the program for this machine in place. The other install scripts build what no test uses.
  (cd node_modules/@anthropic-ai/claude-code && node install.cjs)
  (cd node_modules/opencode-ai && node postinstall.mjs)
  cp package-lock.json node_modules/installed.json
}

link() {
  bin=${PREFIX:-/usr/local}/bin
  [ "$(readlink "$bin/journal")" != "$journal" ] || return 0
  if [ -e "$bin/journal" ] && [ ! -L "$bin/journal" ]; then
    fail "$bin/journal is another program: choose another place with PREFIX=DIR"
  fi
  if mkdir -p "$bin" 2>/dev/null && [ -w "$bin" ]; then
    ln -sfn "$journal" "$bin/journal"
  else
    as_root mkdir -p "$bin"
    as_root ln -sfn "$journal" "$bin/journal"
  fi
  echo "Linked $bin/journal to $journal"
}

mount_at() {
  if mountpoint -q "$1" && [ -e "$1/clone" ]; then
    echo "$1 is already mounted. To restart it, first run: journal unmount $1"
    return
  fi
  # The daemon runs as the caller, who may mount only on a folder of their own.
  parent=$(dirname "$1")
  if [ -d "$parent" ] && [ ! -w "$parent" ]; then
    # An unmount by root leaves this link.
    [ "$(readlink "$1")" != /dev/null/journalfs-is-not-mounted ] || as_root rm "$1"
    if [ -z "$(find "$parent" -maxdepth 1 -name "$(basename "$1")" 2>/dev/null)" ]; then
      as_root install -d -m 700 -o "$(id -u)" -g "$(id -g)" "$1"
    fi
    # This mode refuses writes while nothing is mounted, and tells journalfs to keep it so.
    [ -z "$(find "$1" -maxdepth 0 -type d -empty -user "$(id -u)" -perm 700 2>/dev/null)" ] || chmod 1555 "$1"
  fi
  # AppArmor may forbid /.journal. The command's own default is then a folder that it allows.
  if [ "$1" = /.journal ] && [ -e /etc/apparmor.d/fusermount3 ]; then
    allowed=$(JOURNAL_MOUNT='' "$journal" status | sed -n 's/^mount  \(.*\) (.*)$/\1/p')
    if [ "${allowed:-$1}" != "$1" ]; then
      echo "This user cannot mount on $1, so $allowed is used. docs/machines.md says how AppArmor can allow $1."
      mount_at "$allowed"
      return
    fi
  fi
  "$journal" mount "$1" --detach
}

step=${1:-}
case $step in
  packages) shift && packages "$@" ;;
  modules | agents | link) "$step" ;;
  mount) mount_at "$2" ;;
  *) fail "usage: setup.sh packages GROUP... | modules | agents | link | mount DIR" ;;
esac
