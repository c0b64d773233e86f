"""What the `rulewood` process settles before any command runs: encodings, streams and signals."""

import gc
import io
import os
import signal
import sys

_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
_STANDARD_OUTPUT = -11  # Windows' STD_OUTPUT_HANDLE
_OBEY_ESCAPE_CODES = 0x1 | 0x4  # ENABLE_PROCESSED_OUTPUT and ENABLE_VIRTUAL_TERMINAL_PROCESSING


def prepare_streams() -> None:
    """Write UTF-8 whatever the locale, as rules are, and nothing to a stream that is closed."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115  (it stays open)
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def enable_colour() -> bool:
    """Make the terminal obey colour codes, if it can. A Windows console must be asked to."""
    if sys.platform != "win32":
        return True
    import ctypes

    console = ctypes.windll.kernel32
    console.GetStdHandle.restype = ctypes.c_void_p
    handle, mode = ctypes.c_void_p(console.GetStdHandle(_STANDARD_OUTPUT)), ctypes.c_ulong()
    return bool(
        console.GetConsoleMode(handle, ctypes.byref(mode))
        and console.SetConsoleMode(handle, mode.value | _OBEY_ESCAPE_CODES)
    )


def leave_ascii_locale() -> None:
    """Start again in UTF-8 mode if the locale cannot spell an argument, be it a name or a path."""
    if sys.getfilesystemencoding() == "ascii" and not all(map(str.isascii, sys.argv)):
        options = sys.orig_argv[1:]
        if options[:2] != ["-X", "utf8"]:
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *options])


def spare_idle_work() -> None:
    """Settings that suit a process of our own, and that a library may not make for its caller."""
    gc.set_threshold(1_000_000)  # most objects live to the end, those of imports above all
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or each core spins while NumPy is imported


def unwind_on_signals() -> list[int]:
    """Make a request to stop unwind as Ctrl-C does, so drafts are removed. Gives those received."""
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        sys.unraisablehook = lambda _: None  # a library's callback would print the interruption
        raise KeyboardInterrupt

    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
    return received
