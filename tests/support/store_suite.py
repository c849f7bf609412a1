"""What every back end of the store must do.

A subclass of StoreSuite runs these tests on the fixture `place`, a store that does not exist yet:

    flag                 its -store flag
    state()              all that is in it, to tell whether it has changed
    set_version(n)       as if another release had made it
    lose_samples()       damages it behind stacktop's back
    written_size()       grows as soon as a write is under way
    full_disk(pid)       a context in which that collector's writes find no room
    outage(pid)          a context in which they fail
"""
import collections
import os
import random
import re
import shlex
import socket
import subprocess

import pytest

from collecting import (DAY, NOON, SECOND, Target, collecting, cpu, heap, in_turn, leaves, varied,
                        wait_for)
from profiles import Profile, decode

AWKWARD = ["it's", 'a "quote"', "back\\slash", "'); DROP TABLE samples; --", "%s {a=\"b\",}",
           "tab\tline\nend", "żółw", "\\x00"]


class Store:
    def __init__(self, stacktop, place):
        self.stacktop, self.place, self.count = stacktop, place, 0

    def __call__(self, *args, **keywords):
        return self.stacktop(*args, self.place.flag, **keywords)

    def fails(self, *args):
        return self.stacktop.fails(*args, self.place.flag)

    def save(self, profile):
        self.count += 1
        return profile.save(self.stacktop.folder / f"{self.count:03}.pb.gz")

    def add(self, profile, /, **labels):
        flags = [f"-label={key}={value}" for key, value in labels.items()]
        return self("collect", *flags, self.save(profile)).err

    def add_all(self, instance, profiles):
        self("collect", f"-label=instance={instance}", *map(self.save, profiles))

    def follow_advice(self):
        """Runs the command that ends the complaint of `store check`, and returns its words."""
        words = shlex.split(self.fails("store", "check").rpartition(": stacktop ")[2])
        self.stacktop(*words)
        assert "no fault" in self("store", "check").out
        return words

    def collecting(self, *args):
        return collecting(self.stacktop, self.place.flag, *args)

    def leaves(self, source, *args):
        return leaves(self.stacktop, self.place.flag, source, *args)


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def traces(report):
    return sorted(re.split(r"-+\+-+\n", report))


def stacks(data):
    return collections.Counter((sample.frames, str(sample.labels), sample.values[-1])
                               for sample in decode(data).samples)


def held(sizes, second):
    profile = Profile("inuse_space/bytes", time=NOON + round(second * SECOND))
    for name, size in sizes.items():
        profile.sample([name], size)
    return profile


def busy(name, cores, second, seconds=10):
    profile = Profile("cpu/nanoseconds", time=NOON + second * SECOND, duration=seconds * SECOND)
    return profile.sample([name], cores * seconds * SECOND)


def between(begin, end):
    return f"@{NOON // SECOND + begin}..{NOON // SECOND + end}"


class StoreSuite:
    @pytest.fixture
    def store(self, stacktop, place):
        return Store(stacktop, place)

    def test_a_query_equals_the_files_merged(self, stacktop, store):
        files = [store.save(varied(seed, NOON + seed * DAY // 3)) for seed in range(7)]
        assert "Stored 7 profiles" in store("collect", *reversed(files)).err
        for report in ["-top"], ["-top", "-addresses", "-showcolumns"], ["-tags"], ["-comments"]:
            assert store(*report, "store:cpu").out == stacktop(*report, *files).out
        assert traces(store("-traces", "store:cpu").out) == traces(stacktop("-traces", *files).out)
        stored, merged = store("-proto", "store:cpu").stdout, stacktop("-proto", *files).stdout
        assert stacks(stored) == stacks(merged)
        assert decode(stored).types == ["cpu/nanoseconds"]
        assert decode(stored).mappings == decode(merged).mappings
        assert store("-top", "store:samples").out == stacktop("-top", "-sample_index=0", *files).out

    def test_functions_keep_their_system_name_and_start_line(self, store):
        profile = Profile(time=NOON)
        profile.functions["pay", "pay", "a.cc"] = profile.function("pay", "a.cc", "_Z3payi", 41)
        store.add(profile.sample([[("pay", "a.cc", 44)]], 1))
        assert "pay a.cc:44:0 s=41(_Z3payi)" in store("-raw", "store:samples").out

    def test_labels_and_times_choose_profiles(self, store):
        store.add(cpu({"a": 1}), service="shop", zone="east")
        store.add(cpu({"b": 2}, NOON + SECOND), service="shop-admin", zone="west")
        store.add(cpu({"c": 4}, NOON + DAY), service="cart")
        for selector, names in {
            "": "abc", "{}": "abc", '{service="shop"}': "a", '{service!="shop"}': "bc",
            '{service=~"shop.*"}': "ab", '{service=~"shop|cart"}': "ac", '{zone=""}': "c",
            '{service!~"s.*"}': "c", '{service=~"shop.*", zone!="east"}': "b",
            "@2026-01-01T12:00:01Z..": "bc", "@..2026-01-01T13:00:01+01:00": "a",
            "@1767268800..1767268801.000000001": "ab", '{zone=~".+"}@1767268801..now+900w': "b",
        }.items():
            assert "".join(sorted(store.leaves("store:cpu" + selector))) == names, selector
        assert "no profiles match" in store.fails("-top", 'store:cpu{service="sho"}')
        assert "2026-01-02T12:00:00Z" in store.fails("-top", "store:cpu@..1000")
        assert "there are cpu, samples" in store.fails("-top", "store:wall")

    def test_two_ranges_can_be_compared(self, store):
        store.add(cpu({"a": 5, "b": 3}))
        store.add(cpu({"a": 9, "b": 3}, NOON + DAY))
        assert store.leaves("store:cpu@1767300000..", "-base=store:cpu@..1767300000") == {"a": 4}
        report = store("-top", "store:cpu@1767300000..", "-diff_base=store:cpu@..1767300000").out
        assert re.search(r"4ns +50.00% .* a\n", report)

    def test_snapshots_give_the_average_of_the_fleet_or_its_latest(self, store):
        store.add_all("a", [held({"a": 1000}, at + at % 7 / 10) for at in range(0, 120, 10)])
        store.add_all("b", [held({"b": 300}, at) for at in range(3, 120, 10) if at != 53])
        store.add_all("c", [held({"c": 200 if at < 60 else 600}, at) for at in range(5, 120, 10)])
        for when, size in {"": 600, "@latest": 600, between(0, 60): 200, between(60, 120): 600,
                           between(45, 85): 400, between(71, 72): 600, "@..": 392}.items():
            assert store.leaves("store:inuse_space" + when) == {"a": 1000, "b": 300, "c": size}
        assert store.leaves("store:inuse_space" + between(0, 60), "-tagleaf=instance") == {
            "a": 1000, "b": 300, "c": 200}
        assert store.leaves("store:inuse_space" + between(60, 110),
                            "-base=store:inuse_space" + between(0, 40)) == {"c": 400}
        report = store("-top", "store:inuse_space" + between(-60, 60))
        assert "average of 17 snapshots of 3 series over 1m0s (50% of the range)" in report.out
        assert report.err == ""
        assert "latest of 3 series, at 2026-01-01T12:01:55Z" in store(
            "-top", "store:inuse_space").out
        assert "no profiles match" in store.fails("-top", "store:inuse_space" + between(200, 300))

    def test_instances_count_while_they_are_live(self, store):
        store.add_all("old", [held({"old": 900}, at) for at in range(0, 300, 30)])
        store.add_all("new", [held({"new": 900}, 300)])
        assert store.leaves("store:inuse_space") == {"new": 900}
        # The collector is down for an hour, and then runs less often.
        store.add_all("new", [held({"new": 900}, at)
                              for at in [*range(330, 420, 30), *range(4000, 4480, 60)]])
        assert store.leaves("store:inuse_space@..") == {"old": 300, "new": 600}

    def test_an_average_keeps_what_is_too_brief_to_round_up(self, store):
        store.add_all("a", [held({f"f{at}": 1, "steady": 5}, at) for at in range(10)])
        found = store.leaves("store:inuse_space@..")
        assert found["steady"] == 5 and sum(found.values()) == 6

    def test_ranges_are_compared_by_their_rates(self, store):
        store.add_all("a", [busy("a", 4, at) for at in range(0, 220, 20)])
        store.add_all("b", [busy("b", 1 if at < 100 else 2, at) for at in range(10, 220, 20)])
        before, after = "store:cpu" + between(0, 80), "store:cpu" + between(100, 210)
        change = store.leaves(after, f"-base={before}")
        assert abs(change.get("a", 0)) < 10 and abs(change["b"] - 40 * SECOND) < 10
        report = store("-top", after, f"-diff_base={before}")
        assert "Base: profiled for 40s (50% of the range)\n" in report.out
        assert "Source: profiled for 55s (50% of the range), scaled by 0.727" in report.out
        assert report.err == ""
        assert store.leaves(after) == {"a": 240 * SECOND, "b": 100 * SECOND}

    def test_a_steady_fleet_is_steady_in_any_range(self, store):
        rng = random.Random(1)
        for number in range(4):
            every = rng.choice([10, 10, 20])
            times = [at + rng.random() for at in range(number * 2, 200, every)
                     if at < 60 or at % 70 > 10]
            store.add_all(number, [held({f"f{number}": 10**9 << number}, at) for at in times]
                          + [busy(f"f{number}", 1 + number, round(at), 5) for at in times])
        for _ in range(5):
            first, second = (between(at, at + rng.randint(25, 60))
                             for at in rng.sample(range(120), 2))
            assert store.leaves("store:inuse_space" + first) == {
                f"f{number}": 10**9 << number for number in range(4)}
            change = store.leaves("store:cpu" + second, "-base=store:cpu" + first)
            assert all(abs(nanos) < 10 for nanos in change.values()), (first, second)

    def test_separate_runs_are_compared_by_their_sums(self, store):
        store.add(busy("work", 1, 0, seconds=10), commit="a")
        store.add(busy("work", 1, 50, seconds=12), commit="b")
        assert store.leaves('store:cpu{commit="b"}', '-base=store:cpu{commit="a"}') == {
            "work": 2 * SECOND}

    def test_stored_labels_reach_the_shell(self, store):
        store.add(cpu({"eastern": 1}), zone="east")
        store.add(cpu({"western": 2}), zone="west")
        report = store("store:cpu", stdin=b"tagfocus=zone=west\ntop\n").out
        assert "western" in report and "eastern" not in report

    def test_a_profile_counts_once_however_often_it_is_stored(self, store):
        file = store.save(cpu({"a": 3}))
        assert "Stored 1 profile in" in store("collect", file, file).err
        assert "Stored 0 profiles" in store("collect", store.save(cpu({"a": 3}))).err
        assert store.leaves("store:cpu") == {"a": 3}
        store.add(cpu({"a": 3}, NOON + 1))
        store.add(cpu({"a": 3}), zone="east")
        store.add(cpu({"a": 4}))
        assert store.leaves("store:cpu") == {"a": 13}

    def test_collectors_that_race_make_one_store_and_one_copy(self, stacktop, store):
        files = [store.save(cpu({f"f{i}": 1 + i}, NOON + i)) for i in range(5)]
        racers = [stacktop.start("collect", store.place.flag, *files, stderr=subprocess.PIPE)
                  for _ in range(4)]
        for racer in racers:
            log = racer.communicate()[1]
            assert racer.returncode == 0, log
        assert store.leaves("store:cpu") == {f"f{i}": 1 + i for i in range(5)}
        assert "cpu (nanoseconds): 5 profiles" in store("store", "list").out

    def test_a_file_without_a_time_has_that_of_the_file(self, stacktop, store):
        file = stacktop.folder / "stacks.txt"
        file.write_text("main;work 3\n")
        os.utime(file, ns=(NOON, NOON + 5))
        store("collect", file)
        store("collect", file)
        time = "2026-01-01T12:00:00.000000005Z"
        assert store("store", "list").out == (f"samples (count): 1 profile from {time} to {time}\n"
                                              f"  instance: {socket.gethostname()}\n")

    def test_stored_labels_reach_samples_only_when_named(self, store):
        store.add(cpu({"a": 1}), zone="east", team="red")
        store.add(cpu({"a": 2}).sample(["b"], 1, 8, labels={"zone": "own"}), zone="west")

        def labelled(*args):
            return sorted((sample.values[0], sample.labels)
                          for sample in decode(store("-proto", "store:cpu", *args).stdout).samples)
        assert labelled() == labelled("-tagignore=timezone=x") == [(3, {}), (8, {"zone": "own"})]
        assert labelled("-tagshow=zone") == [
            (1, {"zone": "east"}), (2, {"zone": "west"}), (8, {"zone": "own"})]
        assert store.leaves("store:cpu", "-tagfocus=team=red") == {"a": 1}
        assert store.leaves("store:cpu", "-tagleaf=zone") == {"east": 1, "west": 2, "own": 8}

    def test_kinds_that_share_a_type_are_not_added_by_accident(self, store):
        store.add(heap({"a": 10}), profile="heap")
        store.add(heap({"a": 10}), profile="allocs")
        assert "allocs, heap" in store.fails("-top", "store:alloc_space")
        assert store.leaves('store:alloc_space{profile="heap"}') == {"a": 10}
        assert store.leaves('store:alloc_space{profile=~".*"}') == {"a": 20}

    def test_units_are_converted_or_refused(self, store):
        store.add(cpu({"a": 5}), kind="fine")
        store.add(cpu({"a": 2}, unit="microseconds"), kind="coarse")
        assert store.leaves("store:cpu") == {"a": 2005}
        store.add(cpu({"a": 2}, unit="bytes"), kind="odd")
        assert "incompatible" in store.fails("-top", "store:cpu")
        store.add(Profile(time=NOON).sample(["a"], 1), kind="fine")
        assert store.leaves('store:samples{kind="fine"}') == {"a": 2}
        assert "4 profiles" in store("store", "check").out

    def test_extreme_values_are_exact_or_an_error(self, store):
        store.add(cpu({"a": 2**63 - 1, "b": -2**63, "c": -3}))
        assert store.leaves("store:cpu") == {"a": 2**63 - 1, "b": -2**63, "c": -3}
        store.add(cpu({"a": 1}, NOON + 1))
        assert "overflow" in store.fails("-top", "store:cpu")
        assert "overflow" in store.fails("collect", store.save(cpu({"a": 2**62, "b": 2**62})))

    def test_a_profile_without_samples_is_stored_too(self, store):
        store.add(cpu({}, -DAY - 1))
        assert store.leaves("store:cpu") == {}
        assert "Removed 1 profile " in store("store", "prune", "-before=0").out

    def test_text_stays_text(self, store):
        for number, text in enumerate(AWKWARD, 1):
            profile = Profile(f"{text}/count", time=NOON)
            store.add(profile.sample([text], number, labels={text: text}),
                      **{text.replace("=", ""): text})
        for number, text in enumerate(AWKWARD, 1):
            source = f"store:{quoted(text)}{{{quoted(text.replace('=', ''))}={quoted(text)}}}"
            sample, = decode(store("-proto", source).stdout).samples
            assert (sample.frames[0].name, *sample[1:]) == (text, (number,), {text: text})
        store.add(Profile(time=NOON).sample([b"\xff\0"], 1), raw=os.fsdecode(b"\xff\x1b"))
        assert store.leaves(r'store:samples{raw="\xff\x1b"}') == {"\udcff\0": 1}
        assert r'raw: "\xff\x1b"' in store("store", "list").out

    def test_list_says_what_a_selector_matches(self, store):
        for number in range(3):
            store.add(cpu({"a": 1}, NOON + number * SECOND), instance=f"host {number % 2}")
        assert store("store", "list", "cpu@1767268801..").out == (
            "cpu (nanoseconds): 2 profiles from 2026-01-01T12:00:01Z to 2026-01-01T12:00:02Z\n"
            '  instance: "host 0" "host 1"\n')
        assert "no such profiles" in store("store", "list", "wall").err

    def test_pruning_keeps_all_that_later_profiles_need(self, store):
        times = [NOON - 2 * DAY, NOON - 1, NOON, NOON + DAY]
        files = [store.save(cpu({"shared": 1, f"f{i}": 1}, time)) for i, time in enumerate(times)]
        store("collect", *files[2:])
        store("collect", *files[:2])
        assert "Removed 2 profiles" in store("store", "prune", "-before=2026-01-01T12:00:00Z").out
        assert store.leaves("store:cpu") == {"shared": 2, "f2": 1, "f3": 1}
        assert "Removed 1 profile " in store("store", "prune", "-before=2026-01-02T00:00:00Z").out
        assert store.leaves("store:cpu") == {"shared": 1, "f3": 1}
        assert "Read 1 profile back" in store("store", "check").out
        assert "Stored 3 profiles" in store("collect", *files).err
        assert store.leaves("store:cpu") == {"shared": 4, "f0": 1, "f1": 1, "f2": 1, "f3": 1}
        store("store", "prune", "-before=2100-01-01T00:00:00Z")
        assert "the store is empty" in store.fails("-top", "store:cpu")

    def test_only_collect_makes_a_store(self, store):
        for args in (["-top", "store:cpu"], ["store", "list"], ["store", "check"],
                     ["store", "prune", "-before=now"]):
            assert "no such store" in store.fails(*args)

    def test_a_newer_store_is_refused_untouched(self, store):
        store.add(cpu({"a": 1}))
        store.place.set_version(9)
        before, file = store.place.state(), store.save(cpu({"b": 1}))
        for args in (["-top", "store:cpu"], ["collect", file], ["collect", "-every=1s", file],
                     ["store", "list"], ["store", "prune", "-before=now+900w"]):
            assert "format version 9" in store.fails(*args)
        assert store.place.state() == before

    def test_lost_samples_are_an_error_and_never_a_smaller_total(self, store):
        store.add(varied(1, NOON))
        store.place.lose_samples()
        assert re.search("damaged|lost", store.fails("-top", "store:cpu"))
        assert "2 of 2 series do not read back" in store.fails("store", "check")
        store.add(varied(2, NOON + SECOND))
        assert "-before=2026-01-01T12:00:00.000000001Z" in store.follow_advice()
        assert "Read 1 profile back" in store("store", "check").out

    def test_a_kill_leaves_each_profile_whole_or_absent(self, store):
        store.add(cpu({"acknowledged": 1}))
        count, width = 30, 400
        files = [store.save(cpu({f"f{i}.{j}": 1 for j in range(width)}, NOON + i * DAY // 8))
                 for i in range(count)]
        for _ in range(3):
            size = store.place.written_size()
            with store.collecting(*files) as collector:
                wait_for(lambda: store.place.written_size() > size
                         or collector.process.poll() is not None)
            found = store.leaves("store:cpu")
            assert found == store.leaves("store:samples")
            assert found.pop("acknowledged") == 1 and set(found.values()) <= {1}
            widths = collections.Counter(name.split(".")[0] for name in found)
            assert set(widths.values()) <= {width}
        store("collect", *files)
        assert sum(store.leaves("store:cpu").values()) == 1 + count * width
        assert f"Read {1 + count} profiles" in store("store", "check").out

    def test_a_full_disk_fails_the_write_and_harms_nothing(self, stacktop, store):
        store.add(cpu({"a": 1}))
        large = cpu({f"f{i}": 1 for i in range(10_000)})
        with stacktop.start("collect", store.place.flag, "-", stdin=subprocess.PIPE,
                            stderr=subprocess.PIPE) as process, store.place.full_disk(process.pid):
            log = process.communicate(large.encode())[1].decode()
        assert process.returncode == 2 and "File too large" in log
        assert store.leaves("store:cpu") == {"a": 1}
        store.add(large)
        assert sum(store.leaves("store:cpu").values()) == 10_001

    def test_profiles_wait_out_an_outage(self, stacktop, store):
        served = []

        def ticks(turn):
            served.append(turn)
            return cpu({f"f{turn}": 1}, time=0)
        with Target(ticks=ticks) as target, \
                store.collecting("-every=50ms", target.url("ticks")) as service:
            target.wait_for("ticks", 2)
            with store.place.outage(service.process.pid):
                service.wait_for("profiles wait in")
                target.wait_for("ticks", len(target.requests["ticks"]) + 2)
            service.wait_for("takes profiles again")
            target.pages.clear()
            service.wait_for("503")
            wait_for(lambda: not list(stacktop.folder.glob("home/**/*.parcel.gz")))
            assert "in the spool: 0, dropped: 0" in service.stop()
        found = store.leaves("store:cpu")
        assert found == {f"f{turn}": 1 for turn in served}

    def test_counters_are_stored_as_deltas_also_across_restarts(self, store):
        page = in_turn(
            heap({"a": 1000}),                            # The baseline.
            heap({"a": 1100, "b": 20}),
            None,
            heap({"a": 1300, "b": 20}),
            heap({"a": 5000, "b": 10}),                   # It has restarted, since b fell.
            heap({"a": 5000, "c": 30}),                   # And again, since b is gone.
            heap({"a": 6000, "c": 30}, start=0x500000),   # And again, since it has moved.
            heap({"a": 6010, "c": 30}, start=0x500000))
        with Target(heap=page) as target, \
                store.collecting("-every=10ms", target.url("heap")) as service:
            target.wait_for("heap", 8)
            assert "Profiles stored: 7," in service.stop()
        assert store.leaves("store:alloc_space") == {"a": 16310, "b": 30, "c": 60}
        assert store.leaves("store:inuse_space") == {"a": 7, "c": 7}
        assert store("-top", "store:alloc_space").err == ""

    def test_counters_that_are_fetched_one_by_one_count_once(self, store):
        with Target(heap=in_turn(heap({"a": 100}), heap({"a": 110}),
                                 heap({"a": 500}, start=0x500000))) as target:
            for total in 100, 110, 610:
                store("collect", target.url("heap"))
                assert store.leaves("store:alloc_space") == {"a": total}
        store.add(heap({"a": 100}))
        store.add(heap({"a": 110}))
        assert store.leaves('store:alloc_space{profile=""}') == {"a": 210}

    def test_a_bare_address_means_three_profiles(self, store):
        goroutines = Profile("goroutine/count").sample(["park"], 4)
        with Target(profile=in_turn(cpu({"spin": 3}, time=0)), heap=in_turn(heap({"a": 10})),
                    goroutine=in_turn(goroutines)) as target:
            store("collect", "-seconds=2", target.address)
        assert target.requests == {"profile": ["seconds=2"], "heap": ["gc=1"], "goroutine": [""]}
        for kind, name, found in (("cpu", "profile", {"spin": 3}),
                                  ("alloc_space", "heap", {"a": 10}),
                                  ("goroutine", "goroutine", {"park": 4})):
            assert store.leaves(f'store:{kind}{{instance="{target.address}",profile="{name}"}}'
                                "@now-1h..now") == found
