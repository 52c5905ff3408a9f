"""Each page's blocks run, in order. Its lines for a clone of the source are run by test_tools.py."""

import re
import shutil

import pytest

from tests.docs.cluster import Cluster
from tests.docs.pages import blocks, commands, each_page, is_for_a_clone, tokens, words_of

STARTING_FILES = (
    "unguess simulate --model 3pl --persons 1000 --items 30 --options 4 --raw --times -o exam.csv",
    "unguess simulate --model 2pl --persons 500 --items 20 -o scored.csv",
)


def run_line(line, run, cluster):
    match words_of(cluster.with_free_ports(line)):
        case ["unguess", *arguments]:
            result = run(*arguments)
            assert result.exit_code == 0, f"{line}\n{result.output}"
        case ["dask", *_] as words:
            cluster.start(words)
        case _:
            assert is_for_a_clone(line), f"No test runs this line: {line}"


def run_blocks(page, run):
    names = {"__name__": "__main__"}
    with Cluster() as cluster:
        for block in blocks(page, "sh", "python"):
            if block.info == "python":
                # The padding makes a traceback give the line of the page.
                exec(compile("\n" * (block.map[0] + 1) + block.content, str(page), "exec"), names)
            else:
                for line in commands(block):
                    run_line(line, run, cluster)


@pytest.fixture(scope="module")
def starting_files(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in STARTING_FILES:
            run_line(line, run, Cluster())
    return folder


@pytest.fixture
def scratch(starting_files, tmp_path, monkeypatch):
    shutil.copytree(starting_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@each_page
def test_blocks_run(page, run, scratch):
    run_blocks(page, run)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ("sh\nunguess check no_such_file.csv", "no_such_file"),
        ("sh\nsome-other-program", "No test runs"),
        (
            "sh\ndask scheduler --host 127.0.0.1 --port 1 --dashboard-address 127.0.0.1:2 --no",
            "No such option",
        ),
        ("python\nimport unguess\nunguess.no_such_name", "no_such_name"),
    ],
)
def test_a_wrong_sample_fails(sample, message, run, scratch):
    (scratch / "page.md").write_text(f"```{sample}\n```\n")
    with pytest.raises((AssertionError, AttributeError), match=message):
        run_blocks(scratch / "page.md", run)


@each_page
def test_no_sample_escapes_under_another_label(page):
    labels = {token.info for token in tokens(page) if token.type in ("fence", "code_block")}
    assert labels <= {"sh", "python", "text", *(["r"] if page.name == "other-programs.md" else [])}
    code = r"(?m)^\W*(?:unguess|python3?|pip|pytest|dask|import) .*|.* <- .*"
    assert [line for block in blocks(page, "text") for line in re.findall(code, block.content)] == []
