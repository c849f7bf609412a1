"""Seeds for the targets of pushes.c."""
import base64
import gzip
import json

from collecting import NOON, cpu, heap
from flight_records import with_every_event
from serving import BOUNDARY, form, push_request

FORM = f"multipart/form-data; boundary={BOUNDARY}"


def request(body, name="shop{env=prod}", kind="", encoding="", content_type=""):
    line = [name, kind, "1767268700", "1767268710000", "100", "", "", encoding, content_type]
    return "\t".join(line).encode() + b"\n" + body


def make():
    work = cpu({"pay": 3}).encode()
    before, after = (heap({"f": size}, time=NOON + size).encode() for size in (10, 50))
    config = json.dumps({"alloc_space": {"cumulative": True, "display-name": "mutex_count"},
                         "alloc_objects": {"aggregation": "average"}}).encode()
    memory = push_request(({"__name__": "memory", "a": "b"}, before, after, after, before))
    text = json.dumps({"series": [{"labels": [{"name": "__name__", "value": "block"}],
                                   "samples": [{"rawProfile": base64.b64encode(work).decode()}]}]})
    return {
        "ingest": [
            request(b"main;pay 3\nmain 1\n"),
            request(b"main;pay\n", "shop.inuse_space", "lines"),
            request(work, kind="pprof"),
            request(gzip.compress(work), kind="pprof", encoding="gzip"),
            request(form(profile=after, sample_type_config=config), content_type=FORM),
            request(form(profile=after, prev_profile=before), content_type=FORM),
            request(form(jfr=with_every_event().encode()), kind="jfr", content_type=FORM),
        ],
        "connect": [request(memory), request(gzip.compress(memory), encoding="gzip"),
                    request(text.encode(), content_type="application/json")],
    }
