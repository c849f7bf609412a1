"""A short run through the page in Firefox."""
import web_profiles
from browser import Keys
from firefox import running_firefox


def test_firefox(stacktop, serve, shop, tmp_path):
    stacktop("-html", "-output=report.html", shop)
    with running_firefox(tmp_path / "firefox") as page:
        for url in [(tmp_path / "report.html").as_uri(), f"http://127.0.0.1:{serve(shop).port}"]:
            assert page.open(url).texts(".total") == ["10s total in 20s"]
            page.type(".flame", Keys.DOWN + Keys.DOWN + Keys.ENTER)
            assert page.texts(".crumbs a") == ["all", "main.main", "main.serve"]
            page.type(".search input", "[[:upper:]]ncode" + Keys.ENTER).click(".tabs a", "Table")
            assert page.texts(".rows-body .row") == ["7s 70.00% 7s 70.00% json.Encode"]

        assert len(page.click(".tabs a", "Graph").texts(".node.found")) == 1
        page.open(url + "/ui/top?panel=1").type("[name=focus]", "Put").click(".tabs a", "Stacks")
        assert page.texts(".card summary .size") == ["2s", "1s"]

        spike = serve(web_profiles.spike(tmp_path / "spike.pb.gz"))
        page.open(f"http://127.0.0.1:{spike.port}/ui/timeline?tz=0.2s..0.6s").type(".lanes", "r")
        assert page.texts(".lane-total")[1:] == ["0", "400ms", "100ms"]
