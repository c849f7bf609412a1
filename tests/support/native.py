"""Builds real programs, and makes profiles of their addresses as a loader would map them."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from profiles import Profile, decode

SOURCES = Path(__file__).resolve().parent.parent / "fixtures/symbols"
PAGE = 4096


def tool(*command, folder=None, env=None):
    """Runs a tool, which never sees DEBUGINFOD_URLS, and returns its output."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    inherited = {name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=folder,
                          env={**inherited, **(env or {})})
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_compiler(path, command, source):
    compiler, *flags = command.split()
    path.parent.mkdir(parents=True, exist_ok=True)
    tool(compiler, SOURCES / source, *flags, "-o", path, folder=path.parent)
    return path


def build(path, command="gcc -O2 -g", source="kitchen.c"):
    return Program(run_compiler(path, command, source))


def place(name, file, line):
    """A frame without its folder or a clone's suffix."""
    name = re.sub(r"\.(cold|constprop|isra|part|lto_priv|llvm)\b.*", "", name)
    return name, os.path.basename(file) if int(line) else "", int(line)


class Program:
    """What is known of a file when this is made. It may be stripped, moved or replaced later."""

    def __init__(self, path, base=0x7f1234560000):
        self.path = path
        headers = tool("readelf", "-hlnW", path)
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", headers)[:1])
        self.bias = base if re.search(r"Type: +DYN", headers) else 0
        offset, address, size = (int(number, 16) for number in re.search(
            r"LOAD +(\S+) (\S+) \S+ \S+ (\S+) R E", headers).groups())
        self.range = (self.bias + address & -PAGE, self.bias + address + size + PAGE - 1 & -PAGE,
                      offset & -PAGE)
        self.functions = {name: range(int(start, 16), int(start, 16) + int(size, 16))
                          for start, size, name in re.findall(r"(?m)^(\w+) (\w+) [tTW] (\S+)$",
                                                              tool("nm", "-S", path))}
        self.addresses = sorted({address for name, addresses in self.functions.items()
                                 if "dish" in name for address in addresses})

    def reference(self):
        """llvm-symbolizer's frames for the addresses."""
        answer = tool("llvm-symbolizer", "--no-demangle", "-e", self.path,
                      *map(hex, self.addresses))
        return [[place(*found) for found in re.findall(r"(.*)\n(.*):(\d+):\d+", block)]
                for block in answer.split("\n\n")[:-1]]

    def add_to(self, profile, addresses, value=1, path=None, build_id=None):
        mapping = profile.mapping(str(self.path if path is None else path), *self.range,
                                  self.build_id if build_id is None else build_id)
        for address in addresses:
            profile.sample([profile.location(self.bias + address, mapping)], value)
        return profile

    def profile(self, **mapping):
        return self.add_to(Profile(), self.addresses, **mapping)


def symbolize(stacktop, profile, *arguments, env=None):
    """Returns the decoded result and the messages."""
    done = stacktop("-proto", *arguments, profile.save(stacktop.folder / "given.pb.gz"), env=env,
                    timeout=30)
    return decode(done.stdout), done.err


def places(decoded):
    return [[place(frame.system_name, frame.file, frame.line) for frame in sample.frames]
            for sample in decoded.samples]


def names(decoded):
    """The real functions that samples end in."""
    return {sample.frames[-1].name for sample in decoded.samples}
