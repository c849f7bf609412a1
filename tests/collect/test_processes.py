"""Collecting from processes, with a recorder that lives on."""
import contextlib
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from collecting import collecting, wait_for
from namespace import child_of
from profiles import decode
from recording import CAN_RECORD, cpu_seconds, wait_for_work
from serving import server

pytestmark = CAN_RECORD
CONTAINER = 4 * "0123456789abcdef"


def copy(stacktop, program, name):
    (stacktop.folder / name).unlink(missing_ok=True)
    return shutil.copy(program, stacktop.folder / name)


def stored(stacktop, query):
    """None until there is such a profile."""
    with stacktop.start("-proto", "-store=db", "-tagshow=.", f"store:{query}",
                        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        data = process.communicate()[0]
    return decode(data) if process.returncode == 0 else None


def has_stored(stacktop, query, function=None):
    profile = stored(stacktop, query)
    return profile and (not function or any(
        frame.name == function for sample in profile.samples for frame in sample.frames))


def total(stacktop, query):
    return sum(sample.values[0] for sample in stored(stacktop, query).samples) / 1e9


def listed(stacktop, type):
    """The values of each label, and the number of profiles."""
    text = stacktop("store", "list", "-store=db").out
    count, block = re.search(rf"^{type} .*?: (\d+) profile.*\n((?:  .*\n)*)", text, re.M).groups()
    return int(count), {key: set(values.split())
                        for key, values in re.findall(r"  (\w+): (.*)", block)}


@contextlib.contextmanager
def agent(stacktop, *args):
    """A collector in the namespace."""
    with collecting(stacktop, "-store=db", "-every=1s", *args) as collector:
        collector.pid = child_of(collector.process.pid)
        collector.wait_for("Collecting from")
        yield collector
        os.kill(collector.pid, signal.SIGTERM)
        assert collector.process.wait(90) == 0, collector.log


def test_a_series_is_a_name_in_a_unit_or_container(stacktop, namespace, build):
    web, cache = copy(stacktop, build(), "web"), copy(stacktop, build(), "cache")
    for program, cgroup in [(web, "/a.service"), (web, "/a.service"), (web, "/b.service"),
                            (cache, f"/docker/{CONTAINER}")]:
        namespace.pretend_cgroup(namespace.start(program, "sleep"), cgroup)
    done = stacktop("collect", "-store=db", "-seconds=1", "-label=instance=h", "pid:name=web|cache")
    assert "Stored 3 profiles" in done.err
    assert listed(stacktop, "wall")[1] == {
        "instance": {"h"}, "profile": {"wall"}, "process": {"web", "cache"},
        "unit": {"a.service", "b.service"}, "container": {"0123456789ab"}}
    cached = 'wall{process="cache"}'
    assert total(stacktop, 'wall{unit="a.service"}') == 2 * total(stacktop, cached)
    assert stacktop("-top", "-store=db", f"store:{cached}").out.startswith("File: cache\n")
    assert "Stored 1 profile " in stacktop("collect", "-store=db", "-seconds=1", "-label=unit=",
                                           "pid:name=web").err


def test_idle_processes_are_stored_as_idle(stacktop, namespace, build):
    namespace.start(copy(stacktop, build(), "idle"), "sleep")
    with agent(stacktop, "pid:all/cpu"):
        wait_for(lambda: has_stored(stacktop, 'cpu{process="idle"}'))
    assert total(stacktop, 'cpu{process="idle"}') == 0
    assert f"Period: {10**9 // 19}\n" in stacktop("-raw", "-store=db", "store:cpu").out


def test_rounds_leave_no_gap_and_the_last_is_kept(stacktop, namespace, build):
    with agent(stacktop, "pid:all/cpu"):
        wait_for(lambda: has_stored(stacktop, 'cpu{process="cat"}'))
        busy = namespace.start(copy(stacktop, build(), "busy"), "spin")
        wait_for(lambda: has_stored(stacktop, 'cpu{process="busy"}', "own_spin"))
        wait_for_work(busy.outer, "spin", 0.3)
        os.kill(busy.outer, signal.SIGSTOP)
        wait_for(lambda: all("(stopped)" in status.read_text()
                             for status in Path(f"/proc/{busy.outer}/task").glob("*/status")))
        used = sum(cpu_seconds(busy.outer).values())
    os.kill(busy.outer, signal.SIGKILL)
    os.kill(busy.pid, signal.SIGCONT)  # nsenter stops with its child.
    assert total(stacktop, 'cpu{process="busy"}') == pytest.approx(used, abs=0.005)


def test_files_of_programs_that_have_ended_are_closed(stacktop, namespace, build):
    def held():
        links = []
        for link in Path(f"/proc/{collector.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                links.append(os.readlink(link))
        return links

    with agent(stacktop, "pid:name=passing") as collector:
        passing = [namespace.start(copy(stacktop, build(), "passing"), "sleep") for _ in range(10)]
        wait_for(lambda: sum("/passing" in link for link in held()) >= 10)
        wait_for(lambda: has_stored(stacktop, "wall", "own_sleep"))
        (stacktop.folder / "passing").unlink()
        for process in passing:
            process.stdin.close()
        wait_for(lambda: not any("/passing" in link or "/task" in link for link in held()))


def test_a_new_build_at_the_same_path_gets_its_own_names(stacktop, namespace, build):
    program = build(flags="-Wl,--build-id=none")
    with agent(stacktop, "pid:name=service"):
        for name in "own_old", "own_new":
            renamed = stacktop.folder / "renamed"
            subprocess.run(["objcopy", "-g", f"--redefine-sym=own_thread={name}_thread", program,
                            renamed], check=True)
            service = namespace.start(copy(stacktop, renamed, "service"), "sleep")
            wait_for(lambda: has_stored(stacktop, "wall", f"{name}_thread"))
            service.stdin.close()


def test_the_wall_time_of_a_pid_is_whole_across_rounds(stacktop, build, start):
    subject = start(build(), "sleep")
    with collecting(stacktop, "-store=db", "-every=1s", f"pid:{subject.pid}") as collector:
        wait_for(lambda: has_stored(stacktop, "wall") and listed(stacktop, "wall")[0] >= 2)
        subject.stdin.close()
        subject.wait()
        collector.wait_for("there is no such process")
        collector.stop()
    with contextlib.closing(sqlite3.connect(stacktop.folder / "db")) as database:
        rounds = sorted(set(database.execute("SELECT time, duration FROM profiles")))
    assert len(rounds) >= 3
    assert all(time + duration == next_time
               for (time, duration), (next_time, _) in zip(rounds, rounds[1:]))


def test_a_target_that_is_no_longer_listed_ends_its_recording(stacktop, build, start):
    listing = stacktop.folder / "targets.json"
    listing.write_text(json.dumps([{"targets": [f"pid:{start(build(), 'sleep').pid}"]}]))
    with collecting(stacktop, "-store=db", "-every=1h", f"-targets={listing}") as collector:
        wait_for(lambda: any("/task" in os.path.realpath(link)
                             for link in Path(f"/proc/{collector.process.pid}/fd").iterdir()))
        listing.write_text("[]")
        wait_for(lambda: has_stored(stacktop, "wall", "own_sleep"))
        collector.stop()


def test_an_agent_pushes_its_services_to_the_overview(stacktop, namespace, build):
    namespace.pretend_cgroup(namespace.start(build(), "spin"), "/system.slice/shop.service")
    inside, stacktop.path = stacktop.path, stacktop.bare_path
    with server(stacktop, "-store=db") as running:
        stacktop.path = inside
        with agent(stacktop, f"-store={running.url}", "pid:all/cpu"):
            wait_for(lambda: has_stored(stacktop, 'cpu{unit="shop.service"}', "own_spin"))
        first = running.api("overview")["services"][0]
    assert (first["key"], first["name"]) == ("unit", "shop.service")


def test_a_warning_is_logged_once_whatever_programs_run(stacktop, namespace):
    with agent(stacktop, "pid:name=^stripped") as collector:
        for name in (f"stripped-{letter}" for letter in "abcdefg"):
            namespace.start(copy(stacktop, "/bin/sh", name), "-c", "echo ready; read _")
            if name >= "stripped-f":
                wait_for(lambda: has_stored(stacktop, f'wall{{process="{name}"}}'))
    assert collector.log.count("more files lack names") == 1
