import multiprocessing
import re
import runpy
import shutil
import tomllib
from pathlib import Path

import pytest

from driftgraph.compare.trials import plan_study
from driftgraph.spec import Spec, parse
from driftgraph.spec.comparison import Comparison, Dataset
from driftgraph.spec.study import read_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LIBRARIES = ["pandas", "pydantic.main", "scipy.signal", "scipy.stats", "matplotlib.figure", "igraph", "joblib"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def interpreters():
    """Each page has a process of its own, forked from one that has imported the slow libraries and nothing of ours."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    return context


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run_as_they_stand(page, interpreters, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    process = interpreters.Process(target=runpy.run_path, args=["examples.py"], kwargs={"run_name": "__main__"})
    process.start()
    process.join()
    assert process.exitcode == 0, "its traceback is in the captured stderr"


@pytest.mark.parametrize(
    "name", ["data.md", "knowledge.md", "comparing.md", "simulators.md", "files.md", "studying.md"]
)
def test_the_example_specs_are_valid(name):
    for document in map(tomllib.loads, blocks(ROOT / "docs" / name, "toml")):
        if set(document) == {"datasets"}:
            assert parse(Dataset, document["datasets"][0]).data
        elif "tests" in document:
            assert plan_study(read_study(document)).batches
        else:
            assert parse(Comparison if "variants" in document else Spec, document).model_fields_set == set(document)


def test_the_reference_is_current():
    generator = runpy.run_path(ROOT / "docs" / "generate_reference.py")
    assert generator["PAGE"].read_text(encoding="utf-8") == "\n".join(generator["sections"]()), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
