"""The results as Markdown."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

from feature_report import features_tables, growth_table
from markup import markdown_row
from results import (
    EMBEDDED,
    LLOYD,
    MEGABYTE,
    Entries,
    Entry,
    Figure,
    Results,
    Shape,
    cost_gap,
    peer_timings,
    speedup,
    speedups,
)

ONE_THREAD, TWO_THREADS = "1 thread", "2 threads"
DAEMONS = "daemons"
NO_LABELS, CSV_LABELS = "no labels", "CSV labels"
PLAIN, WEIGHTED, COSINE = "plain", "weights", "cosine"
CLI, PYTHON = "CLI", "Python"

Column = tuple[str, Callable[[Entry], str]]


def formatted(value: float | None, form: str) -> str:
    return "" if value is None else form.format(value)


def describe_shape(entry: Entry) -> str:
    shape = entry["shape"]
    return f"{shape['rows']:,} x {shape['columns']:,}, {shape['kind']}"


def table(entries: Entries, columns: list[Column]) -> list[str]:
    return [
        markdown_row(["case", "rows x columns", *(title for title, _ in columns)]),
        "|---|---|" + "--:|" * len(columns),
        *(
            markdown_row([case, describe_shape(entry), *(cell(entry) for _, cell in columns)])
            for case, entry in entries.items()
        ),
    ]


def seconds_column(contender: str) -> Column:
    def cell(entry: Entry) -> str:
        timing = entry["timings"].get(contender)
        return f"{timing['seconds']:.3f}" if timing else ""

    return contender, cell


def comparison(entries: Entries, extra_columns: list[Column]) -> list[str]:
    runs = {name: t["runs"] for entry in entries.values() for name, t in entry["timings"].items()}
    columns = [seconds_column(name) for name in sorted(runs, key=lambda name: name == LLOYD)]
    columns.append(("ratio", lambda entry: formatted(speedup(entry), "{:.2f}x")))
    lines = table(entries, columns + extra_columns)
    if ratios := speedups(entries).values():
        summary = f"geometric mean {geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x"
        lines += ["", f"Against the fastest peer: {summary}."]
    if len(set(runs.values())) > 1:
        lines += ["", f"Not like for like: the best of unequal numbers of runs, {runs}."]
    return lines


def iterations_run(entry: Entry) -> str:
    timing = entry["timings"].get(LLOYD)
    return str(timing["iterations"] if timing else entry["shape"]["iterations"])


def lloyd_table(entries: Entries) -> list[str]:
    gap: Column = ("cost gap", lambda entry: formatted(cost_gap(entry), "{:.0e}"))
    return comparison(entries, [("iterations", iterations_run), gap])


def cost_ratio(entry: Entry) -> str:
    if speedup(entry) is None:
        return ""
    least = min(timing["cost"] for timing in peer_timings(entry).values())
    return f"{entry['timings'][LLOYD]['cost'] / least:.4f}"


def init_table(entries: Entries) -> list[str]:
    return comparison(entries, [("cost over oneDAL's", cost_ratio)])


def defaults_table(entries: Entries) -> list[str]:
    return comparison(entries, [("cost over the better peer's", cost_ratio)])


def successes_column(contender: str) -> Column:
    def cell(entry: Entry) -> str:
        successes = entry["successes"][contender]
        return f"{sum(successes)} of {len(successes)}"

    return contender, cell


def clusters_table(entries: Entries) -> list[str]:
    contenders = next(iter(entries.values()))["successes"]
    return table(entries, [successes_column(name) for name in contenders])


def ratio(first: str, second: str, entry: Entry) -> float:
    return entry["timings"][first]["seconds"] / entry["timings"][second]["seconds"]


def ratio_column(first: str, second: str) -> Column:
    return "ratio", lambda entry: f"{ratio(first, second, entry):.2f}x"


def mean_ratio(first: str, second: str, entries: Entries) -> str:
    return f"{geometric_mean(ratio(first, second, entry) for entry in entries.values()):.2f}x"


def ratio_table(first: str, second: str, entries: Entries) -> list[str]:
    columns = [seconds_column(first), seconds_column(second), ratio_column(first, second)]
    return [*table(entries, columns), "", f"Geometric mean {mean_ratio(first, second, entries)}."]


def fewest_iterations(entry: Entry) -> str:
    return str(min(timing["iterations"] for timing in entry["timings"].values()))


def options_table(entries: Entries) -> list[str]:
    columns = [seconds_column(PLAIN)]
    for option in (WEIGHTED, COSINE):
        columns += [seconds_column(option), ratio_column(option, PLAIN)]
    columns.append(("fewest iterations", fewest_iterations))
    means = (f"{option} {mean_ratio(option, PLAIN, entries)}" for option in (WEIGHTED, COSINE))
    return [*table(entries, columns), "", f"Geometric means: {', '.join(means)}."]


def startup_table(entries: Entries) -> list[str]:
    return table(entries, [("ms", lambda entry: f"{1e3 * entry['timings'][LLOYD]['seconds']:.1f}")])


def label_rate(entry: Entry) -> str:
    seconds = entry["timings"][CSV_LABELS]["seconds"] - entry["timings"][NO_LABELS]["seconds"]
    return f"{entry['shape']['rows'] / seconds / 1e6:.1f}" if seconds > 0 else ""


def labels_table(entries: Entries) -> list[str]:
    rate: Column = ("million rows a second, by the difference", label_rate)
    return table(entries, [seconds_column(NO_LABELS), seconds_column(CSV_LABELS), rate])


def python_table(entries: Entries) -> list[str]:
    limit: Column = (
        "limit, 0.3 s + 15% more",
        lambda entry: f"{0.3 + 1.15 * entry['timings'][CLI]['seconds']:.3f}",
    )
    return table(entries, [seconds_column(CLI), seconds_column(PYTHON), limit])


def memory_limit(shape: Shape) -> int:
    centroid_tables = 64 * shape["k"] * shape["columns"]  # eight of them, in double
    return max(4 * shape["values"] + 64 * shape["rows"] + centroid_tables, 256 * MEGABYTE)


def memory_table(entries: Entries) -> list[str]:
    return table(
        entries,
        [
            ("peak", lambda entry: f"{entry['peak_bytes'] / MEGABYTE:.0f}"),
            ("limit", lambda entry: f"{memory_limit(entry['shape']) / MEGABYTE:.0f}"),
            ("used", lambda entry: f"{entry['peak_bytes'] / memory_limit(entry['shape']):.0%}"),
        ],
    )


def figures_table(figures: list[Figure]) -> list[str]:
    def row(figure: Figure) -> str:
        value = f"{round(figure['value'], 2):,g} {figure['unit']}"
        return markdown_row([figure["what"], value.strip(), figure["target"]])

    return [markdown_row(["what", "measured", "target"]), "|---|--:|---|", *map(row, figures)]


TABLES: dict[str, tuple[str, Callable[[Entries], list[str]]]] = {
    "lloyd": ("25 Lloyd iterations from a given start (seconds)", lloyd_table),
    "plusplus": ("k-means++ initialisation (seconds)", init_table),
    "parallel": ("k-means|| initialisation (seconds)", init_table),
    "defaults": ("Whole fits with default settings (seconds)", defaults_table),
    "clusters": ("Default fits that find every true cluster", clusters_table),
    "options": ("25 iterations with weights, and by cosine (seconds)", options_table),
    "threads": ("Two threads against one (seconds)", partial(ratio_table, ONE_THREAD, TWO_THREADS)),
    "startup": ("A small fit, whole process", startup_table),
    "memory": ("Peak memory beyond the mapped rows (MB)", memory_table),
    "predict": ("Labelling rows with a model (seconds)", partial(comparison, extra_columns=[])),
    "labels": ("lloyd predict with and without CSV labels (seconds)", labels_table),
    "python": ("A fit from Python against the CLI's (seconds)", python_table),
    "general": ("Lloyd iterations on awkward data (seconds)", lloyd_table),
    "service": (
        "Two one-thread daemons against one embedded two-thread worker (seconds)",
        partial(ratio_table, DAEMONS, EMBEDDED),
    ),
}


def markdown(results: Results) -> str:
    lines = [f"Processor: {results['processor']}", ""]
    lines += [f"- {version}" for version in sorted(set(results["versions"].values()))]
    for name, (title, render) in TABLES.items():
        if entries := results["tables"].get(name):
            lines += ["", f"### {title}", "", *render(entries)]
    if figures := results.get("files"):
        lines += ["", "### Reading files, on two threads", "", *figures_table(figures)]
    if figures := results.get("service"):
        lines += ["", "### The service, on ipc://", "", *figures_table(figures)]
    lines += features_tables(results.get("features", {}))
    if growths := results.get("growth"):
        lines += growth_table(growths)
    return "\n".join(lines)
