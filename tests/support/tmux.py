"""Runs a command in a tmux server of its own, types at it, and reads its screen."""
import re
import shlex
import subprocess
import tempfile
import time

PATIENCE = 60


class Tmux:
    """The command runs in a shell, which then prints its status and whether the modes are back."""

    def __init__(self, stacktop, *args, size=(80, 24), env=None, before=""):
        self.folder = tempfile.TemporaryDirectory()
        self.env = {**stacktop.env, "LANG": "C.UTF-8"}
        settings = {"TERM": "tmux-256color", **(env or {})}
        command = shlex.join(["env", *map("=".join, settings.items()), stacktop.path,
                              *map(str, args)])
        script = (f"trap : INT; modes=$(stty -g); echo before; {before} "
                  f"sh -c 'echo $$ >{self.folder.name}/pid; exec \"$@\"' sh {command}; status=$?; "
                  '[ "$modes" = "$(stty -g)" ] && echo "left with $status"; read _')
        self.run("-f", "/dev/null", "new-session", "-d", "-x", size[0], "-y", size[1],
                 "-c", stacktop.folder, "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("kill-server")
        self.folder.cleanup()

    def run(self, *words):
        return subprocess.run(["tmux", "-u", "-S", f"{self.folder.name}/socket", *map(str, words)],
                              env=self.env, check=True, capture_output=True).stdout.decode()

    def pid(self):
        with open(f"{self.folder.name}/pid") as file:
            return int(file.read())

    def press(self, *keys):
        """Keys have tmux's names, such as Enter; any other word is typed."""
        self.run("send-keys", "--", *keys)
        return self

    def expect(self, *patterns, without=None):
        """Waits for a screen with all of the patterns, and returns it.

        A frame arrives in many writes, so what no pattern covers may not be drawn yet.
        """
        deadline = time.monotonic() + PATIENCE
        while True:
            screen = self.run("capture-pane", "-p")
            if (all(re.search(pattern, screen, re.M) for pattern in patterns)
                    and not (without and re.search(without, screen, re.M))):
                return screen
            assert time.monotonic() < deadline, f"no {patterns} without {without} in\n{screen}"
            time.sleep(0.01)

    def leave(self):
        self.press("q").expect("^left with 0$")
