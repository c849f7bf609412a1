"""Files of targets, as people and their tools write them."""
import re

import pytest

from collecting import Target, cpu, leaves


@pytest.mark.parametrize("text", [
    '[{"targets": ["a"], "labels": {"zone": "1"}}, {"targets": null}, {"labels": {}}, {}]',
    '[{"targets": ["a",], "labels": {"zone": "1",},},\n]\n',
    "# The shop\n---\n- targets:\n    - a\n  labels:\n    zone: 1\n    pod:\n- targets:\n",
    "\ufeff- labels: &usual {zone: '1'}\r\n- targets: [a]\r\n  labels:\r\n    <<: *usual\r\n",
])
def test_each_spelling_gives_the_same_target(stacktop, tmp_path, text):
    cpu({"f": 1}).save(tmp_path / "a")
    (tmp_path / "fleet").write_bytes(text.encode())
    assert "Stored 1 profile" in stacktop("collect", "-targets=fleet").err
    assert leaves(stacktop, 'store:cpu{zone="1"}') == {"f": 1}


@pytest.mark.parametrize("text, words", [
    ("\n", "it is empty"),
    ('[{"targets": ["a"', "truncated"),
    ('[{"targets": ["a"]},,]', "line 1, column 21"),
    ("- targets: [a\n- b", "bad YAML at line 3"),
    ("- target: [a]", 'not "target"'),
    ("- a:1", "expected an object"),
    ("- targets: [a]\n---\n- targets: [b]", "more than one document"),
    ("&a [*a, *a, *a, *a]", "nested too deeply"),
    ("- " * 10000, "nested too deeply"),
], ids=range(9))
def test_a_fault_is_named(stacktop, tmp_path, text, words):
    (tmp_path / "fleet").write_text(text)
    assert words in stacktop.fails("collect", "-targets=fleet")


def test_the_end_of_a_path_is_no_label_if_it_may_be_a_secret(stacktop):
    paths = ["/p/0ddba11c0ffee", "/p/5eedf00dfacade", "/0ddba11c0ffee/heap", "/debug/pprof/custom"]
    pages = {path.removeprefix("/debug/pprof/"): lambda _: cpu({"a": 1}) for path in paths}
    with Target(**pages) as target:
        stacktop("collect", *(f"http://{target.address}{path}" for path in paths))
    listed = stacktop("store", "list", "cpu").out
    assert re.search(r"profile: custom heap path-\w{8} path-\w{8}\n", listed)
