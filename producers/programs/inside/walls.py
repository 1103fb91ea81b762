"""The walls between one program and the next, inside a sandbox that they use in turn.

A program's process gets resource limits and a seccomp allow-list. It can compute, start threads,
read the libraries and write plain files in the scratch folder. It cannot start a process, open a
socket, send a signal, or make any kernel object that would outlive it. A unit test may also
make folders and pipes, as ordinary Python does.
"""

from __future__ import annotations

import ctypes
import errno
import os
import resource
import struct

MEMORY_BYTES = 2 * 2**30
FILE_BYTES = 64 * 2**20
TEST_MEMORY_BYTES = 4 * 2**30
THREADS = 128
OPEN_FILES = 128

# Each call's number on x86-64 and on AArch64, from the kernel's unistd.h.
_ALLOWED = {
    "read": (0, 63), "readv": (19, 65), "pread64": (17, 67), "lseek": (8, 62),
    "write": (1, 64), "writev": (20, 66), "pwrite64": (18, 68), "ftruncate": (77, 46),
    "open": (2, None), "openat": (257, 56), "close": (3, 57), "fcntl": (72, 25),
    "stat": (4, None), "fstat": (5, 80), "lstat": (6, None), "newfstatat": (262, 79),
    "statx": (332, 291), "getdents64": (217, 61), "getcwd": (79, 17),
    "access": (21, None), "faccessat": (269, 48), "faccessat2": (439, 439),
    "readlink": (89, None), "readlinkat": (267, 78), "unlink": (87, None), "unlinkat": (263, 35),
    "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226),
    "madvise": (28, 233), "mbind": (237, 235), "brk": (12, 214),
    "futex": (202, 98), "set_robust_list": (273, 99), "rseq": (334, 293),
    "sched_yield": (24, 124), "sched_getaffinity": (204, 123),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132), "restart_syscall": (219, 128),
    "clock_gettime": (228, 113), "clock_nanosleep": (230, 115), "gettimeofday": (96, 169),
    "getpid": (39, 172), "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175),
    "getrandom": (318, 278), "uname": (63, 160), "sysinfo": (99, 179),
    "exit": (60, 93), "exit_group": (231, 94),
}  # fmt: skip
_ALLOWED_IN_TESTS = {
    "mkdir": (83, None), "mkdirat": (258, 34), "rmdir": (84, None), "chdir": (80, 49),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276), "fsync": (74, 82),
    "fdatasync": (75, 83), "fchmod": (91, 52), "chmod": (90, None), "fchmodat": (268, 53),
    "utimensat": (280, 88), "umask": (95, 166), "sendfile": (40, 71), "flock": (73, 32),
    "pipe2": (293, 59), "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24), "ioctl": (16, 29),
    "poll": (7, None), "ppoll": (271, 73), "select": (23, None), "pselect6": (270, 72),
    "epoll_create1": (291, 20), "epoll_ctl": (233, 21), "epoll_wait": (232, None),
    "epoll_pwait": (281, 22), "socketpair": (53, 199), "getsockname": (51, 204),
    "sendto": (44, 206), "recvfrom": (45, 207), "getrusage": (98, 165), "times": (100, 153),
    "getppid": (110, 173), "getgid": (104, 176), "getegid": (108, 177), "clock_getres": (229, 114),
    "alarm": (37, None), "setitimer": (38, 103),
}  # fmt: skip
_CLONE, _CLONE3, _PRLIMIT = (56, 220), (435, 435), (302, 261)
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""Each processor has an index into those pairs, and the kernel's AUDIT_ARCH value for it."""

_LOAD, _IF_EQUAL, _IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000
_CLONE_THREAD = 0x10000
_SET_DUMPABLE, _SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 4, 22, 38, 2


class Walls:
    """The limits on a program. The server prepares them once, and each child applies them."""

    def __init__(self, testing: bool = False) -> None:
        self._memory = TEST_MEMORY_BYTES if testing else MEMORY_BYTES
        self._prctl = ctypes.CDLL(None, use_errno=True).prctl
        self._prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
        rules = _rules(os.uname().machine, testing)
        self._rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *r) for r in rules))
        program = struct.pack("HP", len(rules), ctypes.addressof(self._rules))
        self._program = ctypes.create_string_buffer(program)
        self._call(_SET_DUMPABLE, 0)  # Closes the server's memory and descriptors in /proc.
        self._call(_SET_NO_NEW_PRIVS, 1)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def raise_around_self(self, cpu_seconds: int) -> None:
        # At the soft limit comes SIGXCPU, which tells a timeout from a crash.
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))
        for kind, limit in (
            (resource.RLIMIT_AS, self._memory),
            (resource.RLIMIT_FSIZE, FILE_BYTES),
            (resource.RLIMIT_NPROC, THREADS),
            (resource.RLIMIT_NOFILE, OPEN_FILES),
        ):
            resource.setrlimit(kind, (limit, limit))
        self._call(_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(self._program))

    def _call(self, option: int, first: int, second: int = 0) -> None:
        if self._prctl(option, first, second, 0, 0):
            raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def _rules(machine: str, testing: bool = False) -> list[tuple[int, int, int, int]]:
    """Build the filter in classic BPF. A rule is (operation, jump if true, if false, constant)."""
    if machine not in _MACHINES:
        raise OSError(f"there is no system call filter for {machine}")
    place, architecture = _MACHINES[machine]
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _ERRNO | errno.EACCES)
    first_argument = (_LOAD, 0, 0, _FIRST_ARGUMENT)
    pairs = [*_ALLOWED.values(), *(_ALLOWED_IN_TESTS.values() if testing else ())]
    numbers = [number for pair in pairs if (number := pair[place]) is not None]
    return [
        *[(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), refuse],
        (_LOAD, 0, 0, _NUMBER),
        *[(_IF_EQUAL, len(numbers) - done, 0, number) for done, number in enumerate(numbers)],
        *[(_IF_EQUAL, 1, 1, 0), allow],
        # A filter cannot read clone3's flags; on ENOSYS the C library uses clone.
        *[(_IF_EQUAL, 0, 1, _CLONE3[place]), (_RETURN, 0, 0, _ERRNO | errno.ENOSYS)],
        *[(_IF_EQUAL, 0, 2, _CLONE[place]), first_argument, (_IF_SET, 3, 4, _CLONE_THREAD)],
        *[(_IF_EQUAL, 0, 3, _PRLIMIT[place]), first_argument, (_IF_EQUAL, 0, 1, 0)],
        allow,
        refuse,
    ]
