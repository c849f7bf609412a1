"""Peek, source, disassembly and stacks."""
import native
import profiles
import web_profiles
from web_profiles import PUT


def test_peek(served, shop):
    page = served(shop, at="/ui/peek")
    assert page.text(".card .sums") == "flat 7s (70.00%) · cum 7s (70.00%)"
    assert page.texts(".callers .row") == [
        "5s 71.43% main.render shop.go:10", f"2s 28.57% {PUT} cart.go:4"]
    page.click(".callers .row", "Put")
    assert page.texts(".card .row") == [
        "3s 100% main.serve inlined shop.go:6", "2s 66.67% json.Encode"]
    assert page.text("[aria-selected=true]") == "10.00% cart.(*Cart).Put"
    assert page.click(".rows .row", "runtime.gc").text(".card h2") == "runtime.gc"


def test_source(served, shop, tmp_path):
    (tmp_path / "shop.go").write_text("".join(f"<b>line {n}</b>\n" for n in range(1, 14)))
    page = served(shop, at="/ui/source?f=render")
    assert page.text(".card .sums") == "flat 1s (10.00%) · cum 6s (60.00%)"
    assert {"5s 10 <b>line 10</b>", "1s 1s 11 <b>line 11</b>"} < set(page.texts(".line"))
    assert "source_path" in served(shop, at="/ui/source?f=Put").text(".problem")
    assert "no addresses" in page.view("Disassembly").text(".notice")


def test_disassembly(served, tmp_path):
    program = native.build(tmp_path / "kitchen")
    start = program.functions["main"][0]
    profile = profiles.Profile()
    program.add_to(profile, [start], value=7)
    page = served(profile.save(tmp_path / "native.pb.gz"), at="/ui/disasm")
    assert page.text(".card h2").startswith("main ") and len(page.texts(".line")) > 5
    assert page.text(".hottest").startswith(f"7 7 {start:x} ")


def test_stacks(served, tmp_path):
    def goroutine(number, state, function):
        return (f"goroutine {number} [{state}]:\n"
                "runtime.gopark()\n\t/go/src/runtime/proc.go:1 +0x1\n"
                f"main.{function}()\n\t/shop/main.go:9 +0x1\ncreated by main.main\n"
                "\t/shop/main.go:3 +0x1\n\n")

    (tmp_path / "dump").write_text(goroutine(1, "select", "idle") + "".join(
        goroutine(n, f"chan send, {n} minutes", "leak") for n in (2, 3, 8998)))
    page = served("dump", at="/ui/stacks")
    assert page.texts(".card summary") == [
        "3 75.00% main.leak main.go:9 chan send waiting 2 min to 6 d 5 h",
        "1 25.00% main.idle main.go:9 select"]
    assert page.texts(".frames")[0] == (
        "created by: main.main created at: /shop/main.go:3 "
        "runtime.gopark runtime/proc.go:1 main.leak shop/main.go:9")
    page.search(r"^main\.idle$")
    assert page.texts(".found") == ["main.idle shop/main.go:9"] and len(page.texts(".card")) == 1


def test_stacks_begin_with_the_diagnosis(served, tmp_path):
    dump = profiles.Profile("thread/count")
    for thread, lock, holder in ("a", "<b>", "b"), ("b", "stock", "a"), ("c", "stock", "a"):
        dump.sample([[(f"in_{thread}", "shop.c", 7)]], 1,
                    labels={"thread": thread, "lock": lock, "holder": holder})
    page = served(dump.sample(["rest"], 9, labels={"idle": "true"}).save(tmp_path / "dump"),
                  at="/ui/stacks")
    assert page.texts(".diagnosis") == [
        "Deadlock of 2 threads a waits for <b>, held by b in_a shop.c:7 "
        "b waits for stock, held by a in_b shop.c:7",
        "Holders 1 thread waits for stock, held by a in_a shop.c:7"]
    summaries = page.texts(".card summary")
    assert summaries[0].endswith("in_a shop.c:7 deadlock") and summaries[-1].endswith("rest idle")


def test_what_is_unfolded_is_in_the_url(served, tmp_path):
    profile = web_profiles.cpu_profile()
    for number in range(9):
        web_profiles.add(profile, ["main", f"f{number}"], 10 - number, user=f"u{number}")
    page = served(profile.save(tmp_path / "nine.pb.gz"), at="/ui/stacks")

    def unfolded():
        return page.text(".card[open] summary .function")

    assert unfolded() == "f0 f1 f2 f3 f4" and len(page.texts(".label-value")) == 6
    page.click("summary", "f1").click("summary", "f7").click(".more", "3 more").reload()
    assert unfolded() == "f0 f2 f3 f4 f7" and len(page.texts(".label-value")) == 9
    page.search("f[178]")
    assert unfolded() == "f7 f8"
    page.click("summary", "f7").click(".more", "fewer")
    assert unfolded() == "f8" and len(page.texts(".label-value")) == 6
    page.back()
    assert unfolded() == "f0 f2 f3 f4 f7"
