"""Sets the project up in .venv, if need be, and runs one task. It needs only Python 3.11 or later.

python dev.py example      simulate an exam and write its report to out/report
python dev.py test [ARGS]  run the tests; ARGS go to pytest
python dev.py lint         ruff, mypy and the import contract
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

EXAM = "--model fixed-floor --persons 2000 --items 40 --options 4 --difficulty-mean 0.7 --rapid-share 0.02"
TASKS = {
    "example": [
        f"unguess simulate {EXAM} --raw --times -o out/exam.csv",
        "unguess report out/exam.csv --key out/exam_key.csv --cut-score 24 -o out/report",
    ],
    "test": ["pytest -n auto --maxprocesses 4 --dist loadfile"],
    "lint": ["ruff check .", "ruff format --check .", "mypy", "lint-imports"],
}


def run(program, *arguments):
    if status := subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(status)


def install(task):
    """Once for each task, and again whenever the requirements change."""
    requirements, installed = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed-for-{task}"
    if installed.exists() and installed.read_bytes() == requirements:
        return
    print(f"Installing unguess into {ENVIRONMENT}", flush=True)
    if not any(ENVIRONMENT.glob("installed-for-*")):
        venv.create(ENVIRONMENT, with_pip=True)
    extras = "" if task == "example" else "[test]"
    run(
        "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"
    )
    installed.write_bytes(requirements)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    install(sys.argv[1])
    for command in TASKS[sys.argv[1]]:
        run(*command.split(), *sys.argv[2:])
