"""What each of Pyroscope's ways of pushing puts into the store, and what is refused."""
import base64
import gzip
import json
import random
import time

import pytest

from collecting import NOON, SECOND, cpu, heap, leaves
from flight_records import with_every_event
from profiles import Profile
from serving import BOUNDARY, PUSH, form, push_request, server

START = NOON // SECOND


@pytest.fixture
def served(stacktop):
    with server(stacktop) as running:
        yield running


def heap_at(second, allocated, in_use=7):
    return heap(allocated, in_use, time=NOON + second * SECOND).encode()


def test_pprof_comes_raw_gzipped_or_in_a_form_and_a_repeat_counts_once(stacktop, served):
    profile = cpu({"pay": 30}).encode()
    name = "shop.eu{env=prod, __secret=x,}"
    served.ingest(name, profile, format="pprof")
    served.ingest(name, gzip.compress(profile), format="pprof")
    served.ingest(name, {"profile": gzip.compress(profile)})
    served.ingest(name, gzip.compress(form(profile=profile)), headers={
        "Content-Encoding": "gzip", "Content-Type": f'Multipart/Form-Data; boundary="{BOUNDARY}"'})
    assert leaves(stacktop, 'store:cpu{service_name="shop.eu",env="prod"}') == {"pay": 30}
    assert stacktop("store", "list", "cpu").out.splitlines()[1:] == [
        "  env: prod", "  instance: 127.0.0.1", "  service_name: shop.eu"]


@pytest.mark.parametrize("name, parameters, query, value", [
    ("shop", {}, 'cpu{service_name="shop"}', 3 * 10**7),
    ("my.shop.cpu", {"sampleRate": 1000}, 'cpu{service_name="my.shop"}', 3 * 10**6),
    ("my.shop", {"units": "bytes"}, 'alloc_space{service_name="my.shop"}', 3),
    ("shop", {"units": "bytes", "aggregationType": "average"}, "inuse_space", 3),
    ("shop.mutex_duration", {}, 'delay{profile="mutex"}', 3),
    ("shop.wall{service_name=till}", {}, 'wall{service_name="till",app_name="shop"}', 3 * 10**7),
])
def test_folded_stacks_get_their_type_from_the_name(stacktop, served, name, parameters, query,
                                                    value):
    served.ingest(name, "\ufeffmain;a b 1\r\n\r\nmain;a b 2\r\n".encode(), **parameters)
    served.ingest(name, b"main;c\nmain;c\nmain;c", format="lines", **parameters,
                  headers={"X-Forwarded-For": "192.0.2.7, 192.0.2.1"})
    assert leaves(stacktop, f"store:{query}") == {"a b": value, "c": value}


@pytest.mark.parametrize("zeros", ["", "000", "000000", "000000000"])
def test_a_time_has_any_of_four_units(stacktop, served, zeros):
    served.ingest("shop", cpu({"pay": 1}, time=0).encode(), format="pprof",
                  start=int(f"{START}{zeros}"), end=f"{START + 10}{zeros}")
    assert "from 2026-01-01T12:00:00Z to" in stacktop("store", "list").out


def test_jfr_comes_raw_or_in_a_form(stacktop, served, tmp_path):
    recording = with_every_event().encode()
    (tmp_path / "a.jfr").write_bytes(recording)
    served.ingest("java", recording, format="jfr")
    served.ingest("java", {"jfr": gzip.compress(recording), "labels": b"\n\0"}, format="jfr")
    for kind in "cpu", "alloc_space":
        stored, direct = (sorted(stacktop("-folded", *source).out.splitlines())
                          for source in ([f"store:{kind}"], [f"-sample_index={kind}", "a.jfr"]))
        assert stored == direct != []


def test_a_previous_profile_is_subtracted_from_counters_only(stacktop, served):
    config = {"alloc_space": {"cumulative": True}, "alloc_objects": {"cumulative": True},
              "inuse_space": {"aggregation": "average"}}
    fields = {"profile": heap_at(10, {"a": 150, "b": 20}, 9),
              "prev_profile": heap_at(0, {"a": 100})}
    served.ingest("one", {**fields, "sample_type_config": json.dumps(config).encode()})
    served.ingest("two", fields)
    for name in "one", "two":
        assert leaves(stacktop, f'store:alloc_space{{service_name="{name}"}}') == {"a": 50, "b": 20}
        assert leaves(stacktop, f'store:inuse_space{{service_name="{name}"}}') == {"a": 9, "b": 9}


def test_the_config_tells_mutex_from_block_and_snapshots_from_events(stacktop, served):
    for second in 0, 10:
        for kind, value in ("mutex", 5), ("block", 70):
            waits = Profile("delay/nanoseconds", time=NOON + second * SECOND).sample(["f"], value)
            config = json.dumps({"delay": {"display-name": f"{kind}_duration"}})
            served.ingest("go", {"profile": waits.encode(), "sample_type_config": config.encode()})
        live = Profile("sockets/count", time=NOON + second * SECOND).sample(["f"], 4)
        served.ingest("go", {"profile": live.encode(),
                             "sample_type_config": b'{"sockets": {"aggregation": "average"}}'})
    assert leaves(stacktop, 'store:delay{profile="mutex"}') == {"f": 10}
    assert leaves(stacktop, 'store:delay{profile="block"}') == {"f": 140}
    assert leaves(stacktop, "store:inuse_sockets") == {"f": 4}


def test_the_snapshots_of_replicas_add_up(stacktop, served):
    for second in 0, 10:
        for session in "ab":
            served.ingest(f"shop{{__session_id__={session}}}", heap_at(second, {"f": 30}),
                          format="pprof")
    assert leaves(stacktop, "store:inuse_space") == {"f": 14}
    assert leaves(stacktop, "store:alloc_space") == {"f": 120}


def test_connect_takes_protobuf_and_json(stacktop, served):
    one, two = cpu({"a": 1}).encode(), cpu({"b": 2}, NOON + SECOND).encode()
    series = ({"__name__": "process_cpu", "service_name": "shop"}, one, gzip.compress(two))
    answer = served.push(series, ({"service_name": "till"}, two))
    assert (answer.headers["Content-Type"], answer.body) == ("application/proto", b"")
    assert served.ask(PUSH, gzip.compress(push_request(series)), Content_Type="application/proto",
                      Content_Encoding="gzip").status == 200
    request = {"series": [{"labels": [{"name": "service_name", "value": "till"}],
                           "samples": [{"ID": "1", "rawProfile": base64.b64encode(one).decode()}]}]}
    assert served.ask(PUSH, json.dumps(request), Content_Type="application/json").body == b"{}"
    for name in "shop", "till":
        assert leaves(stacktop, f'store:cpu{{service_name="{name}"}}') == {"a": 1, "b": 2}


@pytest.mark.parametrize("seed", range(3))
def test_cumulative_counters_count_once_in_any_order_and_however_repeated(stacktop, served, seed):
    rng = random.Random(seed)
    rounds = [0, *sorted(rng.choices(range(1, 9), k=14), key=lambda i: i + rng.random() * 3), 9]
    for i in rounds:
        served.push(({"__name__": "memory", "service_name": "raw"},
                     heap_at(i, {"f": 100 + 10 * i})),
                    ({"__name__": "memory", "service_name": "agent", "__delta__": "false"},
                     heap_at(i, {"f": 10})))
    assert leaves(stacktop, 'store:alloc_space{service_name="raw"}') == {"f": 90}
    assert leaves(stacktop, 'store:inuse_space{service_name="raw"}') == {"f": 7}
    assert leaves(stacktop, 'store:alloc_space{service_name="agent"}') == {
        "f": 10 * len(set(rounds))}


def test_bad_input_gets_400_with_its_cause_and_stores_nothing(stacktop, served):
    good = cpu({"a": 1}).encode()
    cut_form = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    for cause, name, body, parameters in [
        ("name: expected SERVICE", "", b"a 1", {}),
        ("name: expected SERVICE", "shop{a=b", b"a 1", {}),
        ("is not KEY=VALUE", "shop{a}", b"a 1", {}),
        ("line 2: expected a whole count", "shop", b"a 1\nb;c\n", {}),
        ("overflows", "shop", b"a 9223372036854775807", {}),
        ("is format= missing", "shop", good, {}),
        ("sampleRate", "shop", b"a 1", {"sampleRate": 0}),
        ("is not one of", "shop", b"a 1", {"format": "trie"}),
        ("until lies before", "shop", b"a 1", {"end": 5}),
        ("in the future", "shop", b"a 1", {"start": int(time.time()) + 3600}),
        ("profile.proto", "shop", good[:-3], {"format": "pprof"}),
        ("expected profile.proto", "shop", b"PERFILE2" + bytes(200), {"format": "pprof"}),
        ("truncated or corrupt", "shop", gzip.compress(good)[:-9], {"format": "pprof"}),
        ("no field named profile", "shop", {"other": good}, {}),
        ("cut off", "shop", form(profile=good)[:-15], {"headers": cut_form}),
        ("sample_type_config", "shop", {"profile": good, "sample_type_config": b"{"}, {}),
        ("labels and sample types take more", f"shop{{a={'x' * 9000}}}", b"a 1", {}),
    ]:
        assert cause in served.ingest(name, body, 400, **parameters).body.decode()
    refusal = json.loads(served.push(({"a": "b"}, good), ({"a": "c"}, b"junk"), status=400).body)
    assert refusal == {"code": "invalid_argument", "message": "series 2: expected profile.proto"}
    assert served.ask(PUSH, b"x", Content_Type="application/grpc").status == 415
    assert served.ask("/ingest?name=a").status == 405
    assert stacktop("store", "list").out == ""
    assert served.metrics()['stacktop_pushes_total{code="400"}'] == 18
    assert served.stop().count("refused a push from 127.0.0.1") == 1
