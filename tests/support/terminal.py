"""Runs stacktop in a pseudo-terminal of its own, and types at it."""
import fcntl
import os
import select
import struct
import termios
import time

PATIENCE = 60


class Terminal:
    def __init__(self, stacktop, *args, env=None):
        self.fd, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.process = stacktop.start(
            *args, env={"TERM": "xterm", "PAGER": "", **(env or {})},
            stdin=inner, stdout=inner, stderr=inner,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(inner)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        """Waits for the text, and returns what was shown before it."""
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.unread:
            left = max(deadline - time.monotonic(), 0)
            assert select.select([self.fd], [], [], left)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.fd, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode(errors="replace")

    def wait_until_asleep(self):
        """Keys that come while the program changes the terminal's mode could be lost."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with open(f"/proc/{self.process.pid}/stat") as stat:
                if stat.read().rpartition(") ")[2].startswith("S"):
                    return
            time.sleep(0.002)

    def status(self):
        return self.process.wait(PATIENCE)
