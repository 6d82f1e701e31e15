"""Times the features through the Python package, where it is installed. See feature_list.serve."""

from collections.abc import Iterator
from functools import partial

import lloyd
from feature_list import Outcome, Setting, Trial, serve
from formats import in_memory
from results import PYTHON_CLIENT, PYTHON_LOCAL
from stopwatch import best_in_budget


def measure(trial: Trial, setting: Setting) -> Iterator[tuple[str, Outcome]]:
    feature, path = trial.feature, trial.path(setting.workloads)
    if feature.is_about_files:
        return
    local, client = lloyd.Local(), lloyd.Client(setting.master)
    if feature.command == "fit":
        options = lloyd.Options(trial.k, **feature.options)
        weights = trial.path(setting.workloads, "weights.npy")
        here = partial(local.fit, weights=in_memory(weights) if feature.weighted else None)
        for name, fit in (
            (PYTHON_LOCAL, partial(here, in_memory(path), options)),
            (PYTHON_CLIENT, partial(client.fit, trial.dataset, options)),
        ):
            seconds, result = best_in_budget(fit, setting.runs)
            yield name, (seconds, result.model.cost)
    elif feature.command == "predict":
        model = lloyd.Model.load(setting.model(trial))
        for name, predict in (
            (PYTHON_LOCAL, partial(local.predict, model, in_memory(path))),
            (PYTHON_CLIENT, partial(client.predict, model, trial.dataset)),
        ):
            seconds, prediction = best_in_budget(predict, setting.runs)
            yield name, (seconds, prediction.cost)
    elif feature.command in {"add", "attach"}:
        store = (
            partial(client.add_dataset, "new", in_memory(path))
            if feature.command == "add"
            else partial(client.attach_dataset, "new", path)
        )
        seconds, _ = best_in_budget(store, setting.runs, partial(client.remove_dataset, "new"))
        yield PYTHON_CLIENT, (seconds, None)


if __name__ == "__main__":
    serve(measure)
