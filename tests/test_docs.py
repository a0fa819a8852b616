"""The manual's shell lines, links and reference. Its Python examples run as doctests."""

import re
from pathlib import Path

import pytest

import qcircsim as qs
from experiments import write_reference
from experiments.benchmarks import harness

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("name", ["tutorial", "compression"])
def test_the_shell_lines_run(name, command):
    labels = qs.sample(qs.processes.renewal(4), 30_000, seed=1)[0]
    Path("detector.csv").write_text("reading\n" + "\n".join(map(str, labels)))
    lines = re.findall(
        r"^\$ qcircsim (.*)", (ROOT / "docs" / f"{name}.md").read_text("utf-8"), re.M
    )
    assert lines
    assert all(map(command, lines))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_a_table_replaces_only_its_own_section(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "DOCS", tmp_path)
    rest = "<!-- end -->\nProse.\n<!-- other -->\nOld.\n<!-- end -->\n"
    (page := tmp_path / "page.md").write_text(f"<!-- own -->\n{rest}")
    for number in (1, 2):
        with harness.published("own"):
            harness.Table("Title", ["Column"]).add(number)
    assert page.read_text() == f"<!-- own -->\n\n### Title\n\n| Column |\n| --- |\n| 2 |\n\n{rest}"


def test_the_reference_is_current():
    assert write_reference.PAGE.read_text("utf-8") == write_reference.reference(), "make reference"
