import re
from pathlib import Path

import mmsem


def sections(path):
    return re.findall(r'<h2 id="(\w+)"', Path(path).read_text())


def test_a_full_run_gives_one_self_contained_page(run, here):
    mmsem.evaluate([run.text, run.fused, run.captioner], "scores.h5", benchmark=run.test, images=run.images)
    mmsem.write_report(
        ["scores.h5", run.mixed, run.fused, run.images, run.captioner], "r.html", figures="figures", figure_format="pdf"
    )
    assert sections("r.html") == [
        "scores",
        "tuning",
        "ratings",
        "neighbours",
        "patches",
        "training",
        "captions",
        "searches",
        "settings",
    ]
    page = Path("r.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert str(run.text.parent) not in page
    assert [path.read_bytes()[:4] for path in Path("figures").iterdir()] == 4 * [b"%PDF"]


def test_words_stay_text_and_empty_sections_are_left_out(here):
    space = mmsem.import_vectors(here("v.txt", "<script> 1 0\n$x^$ 1 1\nc 1 3\n"), "$v^$.h5")
    mmsem.evaluate(space, "s.h5", benchmark=here("<i>.csv", "<script>,c,1\n$x^$,c,2\n<script>,$x^$,3\n"))
    page = mmsem.write_report(["s.h5", space], "r.html", words="<script>").read_text()
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<i>", page)
    assert sections(mmsem.write_report("s.h5", "r.html")) == ["scores", "ratings", "settings"]
