"""Confines a program with bubblewrap: it gets new namespaces, an empty root and no capability."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from producers.sandbox.view import SCRATCH, View

NAME = "bubblewrap"
NOBODY = "65534"

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
# The parts of /etc and /var through which Debian and Fedora find libraries, R, Java, fonts and TeX.
_SETTINGS = (
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/fonts", "/etc/matplotlibrc"),
    *("/etc/R", "/etc/java*", "/etc/papersize", "/etc/texmf", "/var/lib/texmf"),
)
_WALLS = (
    *("--unshare-all", "--unshare-user", "--uid", NOBODY, "--gid", NOBODY, "--cap-drop", "ALL"),
    *("--hostname", "sandbox", "--die-with-parent", "--new-session", "--clearenv"),
)
# What bubblewrap prints when a machine cannot run it, and what its owner can do about that.
_REMEDIES = (
    (
        "Unknown option|--size option is not permitted",
        "install bubblewrap 0.7.0 or newer, not setuid, such as that of conda-forge",
    ),
    (
        "RTM_NEWADDR|setting up uid map",
        "AppArmor forbids it user namespaces, as on Ubuntu 24.04. As root, write `profile bwrap "
        "/usr/bin/bwrap flags=(unconfined) { userns, }` after `abi <abi/4.0>,` in "
        "/etc/apparmor.d/bwrap, and run `systemctl reload apparmor`",
    ),
    (
        "namespace|Operation not permitted",
        "allow user namespaces (the sysctl user.max_user_namespaces), or run outside a container",
    ),
)


def fault() -> str | None:
    """Try bubblewrap, and return the reason why it cannot be used here, if there is one."""
    if not shutil.which("bwrap"):
        return "is not installed"
    trial = command(View(scratch={SCRATCH: 2**20}, variables={}), ["/bin/sh", "-c", ":"])
    ended = subprocess.run(trial, capture_output=True, text=True, env={}, check=False)
    if not ended.returncode:
        return None
    said = ended.stderr.strip()
    remedy = next((f": {advice}" for sign, advice in _REMEDIES if re.search(sign, said)), "")
    return f"cannot start ({said}){remedy}"


def command(view: View, program: Sequence[str], *, first_process: bool = False) -> list[str]:
    """Return the command line. Run it with no variables, as the program can read them in /proc."""
    arguments = [shutil.which("bwrap") or "bwrap", *_WALLS]
    if first_process:
        arguments.append("--as-pid-1")
    for name, value in view.variables.items():
        arguments += ["--setenv", name, value]
    arguments += ["--dev", "/dev"]
    if view.processes:
        arguments += ["--proc", "/proc"]
    for folder, size in view.scratch.items():
        arguments += ["--size", str(size), "--tmpfs", folder]
    arguments += _host_folders(view)
    for place, source in view.placed.items():
        arguments += ["--ro-bind", str(source), place]
    arguments += ["--remount-ro", "/dev", "--remount-ro", "/"]
    return [*arguments, "--chdir", list(view.scratch)[-1], "--", *program]


def _host_folders(view: View) -> Iterator[str]:
    """Yield the mounts, outer ones first, so that software in a hidden folder is still shown."""
    settings = [path for pattern in _SETTINGS for path in Path("/").glob(pattern[1:])]
    wanted = {*SYSTEM, *settings, *view.software, *(path.resolve() for path in view.software)}
    shown = {path for path in wanted if path.exists()}
    # A private folder may be reached by two paths, as /usr/lib is through /lib.
    hidden = {
        top / real.relative_to(top.resolve())
        for real in (path.resolve() for path in view.private if os.path.lexists(path))
        for top in shown
        if top.resolve() in real.parents
    }
    # Folders that lead to software in /tmp are hidden too, or else they would be writable.
    mounted = dict.fromkeys(map(Path, view.scratch), True)
    hidden |= {up for path in shown for up in (path, *path.parents) if up.parent in mounted}
    for path in sorted(shown | hidden):
        visible = next((mounted[above] for above in path.parents if above in mounted), False)
        if path in shown and (not visible or str(path.parent) in view.scratch):
            mounted[path] = True
            yield from ("--ro-bind", str(path), str(path))
        elif path not in shown and visible:
            mounted[path] = False
            yield from ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
            yield str(path)
    for path, visible in mounted.items():
        if not visible and path.is_dir():
            yield from ("--remount-ro", str(path))
