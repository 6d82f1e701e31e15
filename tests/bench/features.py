"""The `features` section: each feature through each interface, beside the peers.

docs/features.md says what each side's time includes.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from contenders import output_of
from daemons import Daemons, running
from feature_library import Library
from feature_list import PREDICTED_FIT, SWEEP, Outcome, Setting, Trial
from in_python import with_package
from results import COMMAND, CURVE, IPC, Times
from stopwatch import best_in_budget


def spelt(options: dict[str, object]) -> list[str]:
    flags = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    return [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]


def files_of(trial: Trial, setting: Setting) -> list[object]:
    weights = ["--weights-file", trial.path(setting.workloads, "weights.npy")]
    return [trial.path(setting.workloads), *(weights if trial.feature.weighted else [])]


def needs_dataset(trial: Trial) -> bool:
    return trial.feature.group != "formats" and trial.feature.command not in {"add", "attach"}


def command_line(trial: Trial, setting: Setting, on_cluster: bool) -> list[object]:
    feature = trial.feature
    stored = on_cluster and needs_dataset(trial)
    data: list[object] = [f"@{trial.dataset}"] if stored else files_of(trial, setting)
    output = [feature.output[0], setting.scratch / feature.output[1]]
    lines: dict[str, list[object]] = {
        "fit": ["fit", *data, "-k", trial.k, *spelt(feature.options), *output],
        "predict": ["predict", setting.model(trial), *data, *output],
        "sweep": ["sweep", *data, "-k", f"{SWEEP[0]}..{SWEEP[-1]}"],
        "add": ["dataset", "add", "new", *data],
        "attach": ["dataset", "attach", "new", *data],
    }
    return lines[feature.command]


def through_cli(
    lloyd: Path, clusters: dict[str, Daemons], trial: Trial, setting: Setting
) -> Iterator[tuple[str, Outcome]]:
    stores = trial.feature.command in {"add", "attach"}
    for name, daemons in [*([] if stores else [(COMMAND, None)]), *clusters.items()]:
        words = [lloyd, *command_line(trial, setting, daemons is not None), "--json"]
        run = partial(output_of, [*map(str, words), *(daemons.option if daemons else [])])
        undo = partial((setting.scratch / trial.feature.output[1]).unlink, missing_ok=True)
        if daemons and stores:
            undo = partial(daemons.ask, "dataset", "remove", "new")
        seconds, summary = best_in_budget(run, setting.runs, undo)
        yield name, (seconds, json.loads(summary).get("cost"))


def stock(lloyd: Path, clusters: list[Daemons], trials: list[Trial], setting: Setting) -> None:
    """Makes the files, datasets and models that the trials take as given."""
    for trial in trials:
        files_of(trial, setting)
    for name, trial in {trial.dataset: trial for trial in trials if needs_dataset(trial)}.items():
        for daemons in clusters:
            daemons.ask("dataset", "add", name, *files_of(trial, setting))
        words = [lloyd, "fit", *files_of(trial, setting), "-k", trial.k]
        words += [*spelt(PREDICTED_FIT.options), "--model", setting.model(trial)]
        output_of([*map(str, words), "--json"])


def through_script(
    python: list[str], script: str, trials: list[Trial], setting: Setting
) -> dict[str, dict[str, Outcome]]:
    print(f"features: {script}", file=sys.stderr)
    words = [str(Path(__file__).with_name(script)), *setting.words(), *(t.name for t in trials)]
    outcomes: dict[str, dict[str, Outcome]] = json.loads(output_of([*python, *words]))
    return outcomes


def find_library(lloyd: Path) -> Path:
    """In a build tree, or under the same prefix."""
    return next(lloyd.parents[1].glob("**/liblloyd.so"))


def measure(
    lloyd: Path, workloads: Path, trials: list[Trial], runs: int, disagreements: list[str]
) -> dict[str, Times]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(lloyd, workers=2, readable=workloads) as local,
        running(lloyd, workers=2, readable=workloads, encrypted=True) as encrypted,
        closing(Library(find_library(lloyd), local.endpoint)) as library,
    ):
        setting = Setting(workloads, Path(scratch), local.endpoint, runs)
        stock(lloyd, [local, encrypted], trials, setting)
        outcomes = through_script(with_package(lloyd), "feature_python.py", trials, setting)
        peers = through_script([sys.executable], "feature_peers.py", trials, setting)
        for trial in trials:
            print(f"features: {trial.name}", file=sys.stderr)
            found = outcomes[trial.name]
            found.update(through_cli(lloyd, {IPC: local, CURVE: encrypted}, trial, setting))
            found.update(library.measure(trial, setting))
            if len({cost for _, cost in found.values()}) > 1:
                disagreements.append(f"{trial.name}: the interfaces' costs differ: {found}")
            found.update(peers[trial.name])
    return {
        trial: {name: seconds for name, (seconds, _) in found.items()}
        for trial, found in outcomes.items()
    }
