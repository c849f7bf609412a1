"""Command lines, each with what `go tool pprof` of Go 1.26.3 prints for it.

In tests/fixtures/engine/*.txt a line `$ ARGUMENTS` starts a case. Its output and one more line
break follow. `<<< A; B` gives commands to the shell, and `&&` runs a second command line.
To add a case, add its first line, and record the outputs again:

    python3 tests/support/transcripts.py "$(go tool -n pprof)"
"""
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import engine_profiles

FILES = sorted((Path(__file__).resolve().parent.parent / "fixtures/engine").glob("*.txt"))
RUNS = 12  # pprof breaks some ties at random, and such a case is of no use.


def read(path):
    """The cases of a file, as {command line: output}."""
    _, *parts = re.split(r"^\$ (.*)\n", path.read_text(encoding="utf-8"), flags=re.M)
    return {line: output.removesuffix("\n") for line, output in zip(parts[::2], parts[1::2])}


def play(line, run):
    """`run(arguments, stdin)` gives standard output."""
    output = ""
    for command in line.split(" && "):
        arguments, _, dialogue = command.partition(" <<< ")
        output += run(shlex.split(arguments), dialogue.replace("; ", "\n"))
    return output


def record(pprof):
    with tempfile.TemporaryDirectory() as folder:
        engine_profiles.save_all(Path(folder))

        def run(arguments, stdin):
            env = {"PATH": os.defpath, "HOME": folder, "TZ": "UTC"}
            done = subprocess.run([pprof, *arguments], input=stdin, cwd=folder, env=env,
                                  capture_output=True, encoding="utf-8")
            if done.returncode:
                sys.exit(f"pprof {shlex.join(arguments)}: {done.stderr}")
            return done.stdout

        for path in FILES:
            text = ""
            for line in read(path):
                outputs = {play(line, run) for _ in range(RUNS)}
                if len(outputs) > 1:
                    print(f"left out, since its output varies: {line}", file=sys.stderr)
                else:
                    text += f"$ {line}\n{outputs.pop()}\n"
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    record(os.path.abspath(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
