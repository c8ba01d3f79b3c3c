#!/usr/bin/env bash
# Installs the committed package from a tarball and from git, and once without libfuse, then uses each as a user would.
# Where better-sqlite3 has no prebuilt binary, each install compiles it, which takes minutes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
cd "$scratch"
trap '! mountpoint -q mnt || fusermount3 -uz mnt; rm -rf "$scratch"' EXIT
unset "${!JOURNAL_@}"
export JOBS=max

install() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  export JOURNAL_HOME=$PWD/home
  echo '{"type":"module"}' > package.json
  npm install --no-audit --no-fund --loglevel=error "$2"
}

journal() { node_modules/.bin/journal "$@"; }

check_mount() {
  journal mount mnt --detach
  mkdir mnt/demo
  echo '{"type":"note"}' >> mnt/demo/entries
  journal unmount mnt
  journal verify demo | grep '^ok journal=demo entries=1 '
}

check_sdk() {
  cat > use.ts << 'END'
import { JournalClient, JournalWriter } from "journalfs";
const client = new JournalClient({ server: "http://localhost" });
// @ts-expect-error: with no types, anything would pass
export const wrong: string = client.getHead;
console.log(typeof new JournalWriter(client).append);
END
  "$root/node_modules/.bin/tsc" --strict --module nodenext --typeRoots "$root/node_modules/@types" --types node use.ts
  [ "$(node use.js)" = function ]
}

git clone --quiet "$root" "$scratch/clone"
ln -s "$root/node_modules" "$scratch/clone/node_modules"
tarball=$scratch/$(cd "$scratch/clone" && npm pack --silent --pack-destination "$scratch")

for way in tarball git; do
  echo "== from $way"
  if [ $way = git ]; then install $way "git+file://$root"; else install $way "$tarball"; fi
  check_mount
  check_sdk
done

echo "== without libfuse"
PKG_CONFIG_LIBDIR=/nonexistent install bare "$tarball"
journal new --id demo
echo '{"type":"note"}' | journal append demo
journal verify demo | grep '^ok journal=demo entries=1 '
check_sdk
{ journal mount mnt 2>&1 || true; } | grep 'install fuse3, libfuse3-dev'
echo "Each way of installing works."
