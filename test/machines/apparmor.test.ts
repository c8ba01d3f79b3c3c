// The kernel's AppArmor is simulated: by the files that show it, and by programs that refuse as Ubuntu's do.
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { otherUid } from "../runner/other-user.js";
import { shOnMachine } from "./machine.js";

const options = { timeout: 120_000 };

describe("with a profile for fusermount3", options, () => {
  const places = ["@{HOME}/**/", "/mnt/{,**/}", "@{run}/user/@{uid}/**/", "/tmp/**/"];
  const profile = `profile fusermount3 /usr/bin/fusermount3 {
    ${places.map((place) => `mount fstype=@{fuse_types} options=(nosuid,nodev) options in (ro,rw) -> ${place},`).join("\n")}
    mount fstype=@{fuse_types} options=(nosuid,nodev,ro) -> /srv/**/,
    mount fstype=fuse.other options=(nosuid,nodev,rw) -> /srv/**/,
    # mount fstype=@{fuse_types} -> /srv/**/,
    include if exists <local/fusermount3>
  }`;
  const fusermount = `#!/bin/sh
    for dir do :; done
    case $dir in /home/*/*|/mnt*|/run/user/*/*|/tmp/*) ;; *)
      grep -qF "\\"$dir/\\"" /etc/apparmor.d/local/fusermount3 || { echo 'fusermount3: mount failed: Permission denied' >&2; exit 1; }
    esac
    exec /srv/fusermount3 "$@"`;
  const setUp = `mount -t tmpfs tmpfs /srv; mkdir -m 777 /srv/user /srv/changes /srv/work
    mount -t overlay -o lowerdir=/etc,upperdir=/srv/changes,workdir=/srv/work overlay /etc
    mkdir -p /etc/apparmor.d/local; echo "$profile" > /etc/apparmor.d/fusermount3
    install -m 666 /dev/null /etc/apparmor.d/local/fusermount3
    mount -t tmpfs tmpfs /sys/module; mkdir -p /sys/module/apparmor/parameters; echo Y > /sys/module/apparmor/parameters/enabled
    mount -t tmpfs tmpfs /run; mkdir -p /run/user; install -d -o ${otherUid} /run/user/${otherUid}
    real=$(realpath $(command -v fusermount3)); cp -p $real /srv/fusermount3
    echo "$fusermount" > /srv/refusing; chmod 755 /srv/refusing; mount --bind /srv/refusing $real`;
  const sh = (user, script) => shOnMachine(setUp, user, script, { profile, fusermount });

  test("a folder that it does not allow is refused with the cause, and the remedy works", async () => {
    const { stdout, stderr } = await sh(
      "ordinary",
      `journal mount /srv/user/mnt --detach 2> said; grep -c "cannot mount on /srv/user/mnt: AppArmor" said
      grep '^  ' said >> /etc/apparmor.d/local/fusermount3
      journal mount /srv/user/mnt --detach && journal unmount /srv/user/mnt && echo mounted`,
    );
    expect(stdout, stderr).toBe("1\nmounted\n");
  });

  test("the default folder is one that it allows, and the verbs find it", async () => {
    const { stdout, stderr } = await sh(
      "ordinary",
      `unset JOURNAL_HOME XDG_DATA_HOME; export XDG_DATA_HOME=$SCRATCH/data
      default() { HOME=$1 journal status | head -1 | cut -d' ' -f3; }
      default /home/someone; export HOME=/srv/user
      journal mount --detach; journal status | grep using; journal unmount
      echo 'mount fstype=fuse.journalfs -> /srv/*/.journal/,' > /etc/apparmor.d/local/fusermount3; default /srv/user`,
    );
    expect(stdout, stderr).toBe(
      `/home/someone/.journal\nusing  the mount at /run/user/${otherUid}/journal\n/srv/user/.journal\n`,
    );
  });

  test("`make run` mounts in the home, though /.journal is the user's, until an admin allows that", async () => {
    // The root folder is replaced by one of links and binds, so that the machine's own /.journal stays as it is.
    const ownRoot = `mkdir /srv/root; mount -t tmpfs -o mode=755 tmpfs /srv/root; mount --make-unbindable /srv/root
      for path in /*; do
        if [ -L $path ]; then cp -P $path /srv/root; elif [ -d $path ]; then mkdir /srv/root$path; mount --rbind $path /srv/root$path; fi
      done
      install -d -m 1555 -o ${otherUid} /srv/root/.journal; mkdir /srv/root/old; mount --make-private /srv/root
      pivot_root /srv/root /srv/root/old; umount -l /old; cd $SCRATCH/work`;
    const script = `try() { $setup mount /.journal > /dev/null; journal status | head -1; journal unmount; }
      try | sed "s,$HOME,~,"
      echo 'mount fstype=fuse.journalfs options=(rw,nosuid,nodev) -> "/.journal/",' > /etc/apparmor.d/local/fusermount3; try`;
    const setup = fileURLToPath(new URL("../../scripts/setup.sh", import.meta.url));
    const { stdout, stderr } = await shOnMachine(`${setUp}\n${ownRoot}`, "ordinary", script, {
      profile,
      fusermount,
      setup,
    });
    expect(stdout, stderr).toBe("mount  ~/.journal (live)\nmount  /.journal (live)\n");
  });

  test("a run whose home it does not allow mounts elsewhere, is confined, and leaves nothing", async () => {
    const { stdout, stderr } = await sh(
      "ordinary",
      `export JOURNAL_HOME=/srv/user/home
      journal run --id r -- sh -c 'echo "{\\"type\\":\\"mine\\"}" >> $JOURNAL_MOUNT/r/entries; ls /srv/user/home
        echo \${JOURNAL_MOUNT%/runs/*} > ../spare; journal run -- true 2>&1 | grep -c "inside the run r"'
      journal cat r | head -3 | jq -c '[.type, .summary.confined]'; test -e $(cat ../spare) || echo gone
      journal run --no-sandbox -- sh -c 'echo \${JOURNAL_MOUNT%/runs/*} > ../spare; kill -9 $PPID'
      journal admin gc | jq .interrupted_runs; test -e $(cat ../spare) || echo gone`,
    );
    expect(stdout, stderr).toBe('1\n["run.started",true]\n["mine",null]\n["run.completed",null]\ngone\n1\ngone\n');
  });

  test("root mounts anywhere, and clears a dead mount there", async () => {
    const { stdout, stderr } = await sh(
      "root",
      `journal mount /srv/mnt & until [ -e /srv/mnt/help ]; do sleep 0.05; done; kill -9 $!; wait
      journal unmount /srv/mnt && grep -c /srv/mnt /proc/self/mountinfo`,
    );
    expect(stdout, stderr).toBe("0\n");
  });
});

test.each([
  ["1", /not confined.*AppArmor restricts user namespaces here \(unshare: write failed.*docs\/machines.md/],
  ["0", /not confined.*bubblewrap does not work here \(unshare: write failed/],
])("when unshare fails and the restriction is %s, the run names the right cause", options, async (setting, said) => {
  const setUp = `boot=$(cat /proc/sys/kernel/random/boot_id); mount -t tmpfs tmpfs /proc/sys/kernel; cd /proc/sys/kernel
    mkdir random; echo $boot > random/boot_id; echo ${setting} > apparmor_restrict_unprivileged_userns; cd - > /dev/null`;
  const script = `printf '#!/bin/sh\\necho "unshare: write failed /proc/self/uid_map: Operation not permitted" >&2; exit 1' > ../bin/unshare
    chmod +x ../bin/unshare; journal run --id r -- echo ran; journal cat r --seq 1 | jq .summary.confined`;
  const { stdout, stderr } = await shOnMachine(setUp, "ordinary", script);
  expect([stdout, stderr]).toEqual(["ran\nfalse\n", expect.stringMatching(said)]);
});
