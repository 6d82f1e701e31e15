"""Times lloyd beside oneDAL, scikit-learn and faiss, and prints Markdown tables.

lloyd's time is its whole process, with labels written. A peer's is its fit call alone, on rows
already in memory. Exits with 1 if lloyd's cost agrees with no peer's.

sections:
  lloyd    25 iterations on the eight workloads
  init     plusplus and parallel alone, against oneDAL's same methods
  defaults whole fits with default settings; one run of the peers takes a quarter of an hour
  clusters how often a default fit finds every true cluster, beside scikit-learn's
  options  25 iterations with weights, and by cosine, against plain ones
  threads  two threads against one
  startup  a whole fit of 1,000 rows
  memory   peak memory beyond the mapped rows, against the default limit
  predict  lloyd predict against scikit-learn's, on the eight workloads
  labels   the rate at which CSV labels are written
  files    reading CSV and LIBSVM against pyarrow and scikit-learn, and its memory
  python   lloyd.KMeans on rows in memory against the CLI, on the eight workloads
  general  awkward shapes and distributions
  service  daemons against the embedded cluster and, unless cases are named, under load
  features each feature through each interface, beside the peers; its parts are small and large,
           starts, fitting, commands, formats and outputs, and names such as formats.large or csv
  growth   time and memory at ten times the rows, columns, k, files and workers; its parts are
           those five, and jobs such as sweep or sweep.k

environment:
  LLOYD_BIN            the folder of the lloyd to time (default: build it, in build/bin)
  LLOYD_CACHE          the folder for the three below (default: ~/.cache/lloyd)
  LLOYD_BENCH_DATA     the folder of the workloads, 4 GB
  LLOYD_BENCH_PEERS    the folder of the two conda environments, main and faiss
  LLOYD_BENCH_RESULTS  the JSON results file, which tests/bench/chart.py draws
"""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import features
import files
import growth
from case import Case, Problem, prepare
from clusters import HARD_SETS, successes
from contenders import from_start, output_of, peak_memory, peers_for, time_lloyd, time_peer
from daemons import running
from feature_list import TRIALS, Trial
from generated import GENERAL, TINY
from growth import STEPS, Step
from in_python import beside_cli
from options import with_each_option
from prediction import beside_sklearn, with_and_without_csv
from report import DAEMONS, ONE_THREAD, TWO_THREADS, markdown
from results import (
    EMBEDDED,
    LLOYD,
    Entries,
    Entry,
    Figure,
    Growth,
    Results,
    Times,
    cost_gap,
    read_results,
    write_results,
)
from service import MEASUREMENTS
from workloads import WORKLOADS

Part = TypeVar("Part", Case, Trial, Step)

COST_TOLERANCE = 5e-3  # rounding and ties set the peers up to 0.4% apart after 25 iterations
STARTUP_RUNS = 50
LABEL_CASES = {"pixels.k64", "mixture.k100"}  # those with millions of rows
SERVICE_CASES = {"pixels.k64", "patches.k256", "embeddings.k1024", "glosses.k100"}


def processor() -> str:
    fields = dict(re.findall(r"^([^:]+): +(.*)$", output_of(["env", "LC_ALL=C", "lscpu"]), re.M))
    flags = fields["Flags"].split()
    vectors = [flag for flag in ("avx2", "avx512f", "avx512_vnni", "asimd") if flag in flags]
    model = f"{fields['Model name']} (family {fields.get('CPU family')}, model {fields['Model']})"
    return ", ".join([model, f"{len(os.sched_getaffinity(0))} cores", *vectors])


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.lloyd = Path(os.environ["LLOYD_BIN"]) / "lloyd"
        self.workloads = Path(os.environ["LLOYD_BENCH_DATA"]).resolve()
        self.file = Path(os.environ["LLOYD_BENCH_RESULTS"])
        self.results = Results(processor=processor(), versions={}, tables={})
        if self.file.exists():
            earlier = read_results(self.file)
            if earlier["processor"] != self.results["processor"]:
                sys.exit(f"{self.file} is from another processor: set LLOYD_BENCH_RESULTS")
            self.results = earlier
        if not arguments.peers_only:
            self.results["versions"][LLOYD] = output_of([str(self.lloyd), "--version"]).strip()
        self.measured: dict[str, Entries] = {}
        self.figures: list[Figure] = []
        self.disagreements: list[str] = []

    def record(self, table: str, case: Case, entry: Entry) -> None:
        for tables in (self.results["tables"], self.measured):
            tables.setdefault(table, {})[case.name] = entry
        write_results(self.file, self.results)
        times = [f"{name} {timing['seconds']:.3f} s" for name, timing in entry["timings"].items()]
        print(f"{table}: {case.name}", *times, sep="  ", file=sys.stderr)

    def peers_entry(self, table: str, case: Case, problem: Problem, peers: list[str]) -> Entry:
        earlier = self.results["tables"].get(table, {}).get(case.name)
        if self.arguments.reuse_peers and earlier and earlier["shape"] == problem.shape:
            return earlier
        entry = Entry(shape=problem.shape, timings={})
        for peer in peers:
            entry["timings"][peer], self.results["versions"][peer] = time_peer(
                Path(os.environ["LLOYD_BENCH_PEERS"]), peer, problem, self.arguments.runs
            )
        return entry

    def iterate(self, section: str, case: Case, problem: Problem) -> None:
        entry = self.peers_entry(section, case, problem, peers_for(problem.shape))
        if not self.arguments.peers_only:
            runs = self.arguments.runs
            entry["timings"][LLOYD] = time_lloyd(self.lloyd, problem, from_start(problem), runs)
        self.record_and_compare(section, case, entry)

    def predict(self, section: str, case: Case, problem: Problem) -> None:
        entry = beside_sklearn(self.lloyd, problem, self.arguments.runs)
        self.record_and_compare(section, case, entry)

    def labels(self, section: str, case: Case, problem: Problem) -> None:
        self.record(section, case, with_and_without_csv(self.lloyd, problem, self.arguments.runs))

    def python(self, section: str, case: Case, problem: Problem) -> None:
        entry = beside_cli(self.lloyd, problem, from_start(problem), self.arguments.runs)
        self.record(section, case, entry)
        if len({timing["cost"] for timing in entry["timings"].values()}) > 1:
            self.disagreements.append(f"{case.name}: Python's cost is not the CLI's")

    def record_and_compare(self, section: str, case: Case, entry: Entry) -> None:
        self.record(section, case, entry)
        gap = cost_gap(entry)
        if gap is not None and not gap <= COST_TOLERANCE:
            self.disagreements.append(f"{case.name}: the cost is {gap:.2%} off the nearest peer's")

    def initialise(self, _section: str, case: Case, problem: Problem) -> None:
        for method in ("plusplus", "parallel"):
            entry = self.peers_entry(method, case, problem, [f"oneDAL {method}"])
            if not self.arguments.peers_only:
                options = ["-k", str(case.k), "--init", method, "--max-iter", "0"]
                runs = self.arguments.runs
                entry["timings"][LLOYD] = time_lloyd(self.lloyd, problem, options, runs, "init")
            self.record(method, case, entry)

    def defaults(self, section: str, case: Case, problem: Problem) -> None:
        entry = self.peers_entry(section, case, problem, ["oneDAL default", "sklearn default"])
        if not self.arguments.peers_only:
            runs = self.arguments.runs
            entry["timings"][LLOYD] = time_lloyd(self.lloyd, problem, ["-k", str(case.k)], runs)
        self.record(section, case, entry)

    def clusters(self, section: str, case: Case, problem: Problem) -> None:
        found = successes(self.lloyd, case)
        self.record(section, case, Entry(shape=problem.shape, timings={}, successes=found))

    def options(self, section: str, case: Case, problem: Problem) -> None:
        self.record(section, case, with_each_option(self.lloyd, problem, self.arguments.runs))

    def threads(self, section: str, case: Case, problem: Problem) -> None:
        entry = Entry(shape=problem.shape, timings={})
        for name, threads in ((ONE_THREAD, "1"), (TWO_THREADS, "2")):
            options = [*from_start(problem), "--threads", threads]
            entry["timings"][name] = time_lloyd(self.lloyd, problem, options, self.arguments.runs)
        self.record(section, case, entry)

    def startup(self, section: str, case: Case, problem: Problem) -> None:
        timing = time_lloyd(self.lloyd, problem, ["-k", str(case.k)], STARTUP_RUNS)
        self.record(section, case, Entry(shape=problem.shape, timings={LLOYD: timing}))

    def memory(self, section: str, case: Case, problem: Problem) -> None:
        peak = peak_memory(self.lloyd, problem, from_start(problem))
        self.record(section, case, Entry(shape=problem.shape, timings={}, peak_bytes=peak))

    def service(self, section: str, case: Case, problem: Problem) -> None:
        options, runs = from_start(problem), self.arguments.runs
        embedded = time_lloyd(self.lloyd, problem, [*options, "--threads", "2"], runs)
        with running(self.lloyd, workers=2) as daemons:
            daemons.ask("dataset", "add", "rows", problem.data)
            stored = replace(problem, data=Path("@rows"))
            served = time_lloyd(self.lloyd, stored, [*options, *daemons.option], runs)
        timings = {DAEMONS: served, EMBEDDED: embedded}
        self.record(section, case, Entry(shape=problem.shape, timings=timings))
        if served["cost"] != embedded["cost"]:
            self.disagreements.append(f"{case.name}: the daemons' cost is not the embedded one")

    def read_files(self) -> list[Figure]:
        self.results["files"] = list(files.measure(self.lloyd, self.arguments.runs))
        write_results(self.file, self.results)
        return self.results["files"]

    def try_features(self, trials: list[Trial]) -> dict[str, Times]:
        if not trials:
            return {}
        runs = self.arguments.runs
        times = features.measure(self.lloyd, self.workloads, trials, runs, self.disagreements)
        self.results.setdefault("features", {}).update(times)
        write_results(self.file, self.results)
        return times

    def grow(self, steps: list[Step]) -> dict[str, Growth]:
        growths = growth.measure(self.lloyd, self.workloads, steps, self.arguments.runs)
        self.results.setdefault("growth", {}).update(growths)
        write_results(self.file, self.results)
        return growths

    def load_service(self) -> None:
        for measure in MEASUREMENTS:
            print(f"service: {measure.__name__}", file=sys.stderr)
            with running(self.lloyd, workers=2) as daemons:
                self.figures += measure(daemons, self.arguments.runs)
        self.results["service"] = self.figures
        write_results(self.file, self.results)


SECTIONS: dict[str, tuple[Callable[[Benchmark, str, Case, Problem], None], list[Case]]] = {
    "lloyd": (Benchmark.iterate, WORKLOADS),
    "init": (Benchmark.initialise, WORKLOADS),
    "defaults": (Benchmark.defaults, WORKLOADS),
    "clusters": (Benchmark.clusters, HARD_SETS),
    "options": (Benchmark.options, WORKLOADS),
    "threads": (Benchmark.threads, WORKLOADS),
    "startup": (Benchmark.startup, [TINY]),
    "memory": (Benchmark.memory, WORKLOADS + GENERAL),
    "predict": (Benchmark.predict, WORKLOADS),
    "labels": (Benchmark.labels, [case for case in WORKLOADS if case.name in LABEL_CASES]),
    "python": (Benchmark.python, WORKLOADS),
    "general": (Benchmark.iterate, GENERAL),
    "service": (Benchmark.service, [case for case in WORKLOADS if case.name in SERVICE_CASES]),
}
OTHER_SECTIONS: dict[str, Sequence[Trial | Step]] = {
    "files": [],
    "features": TRIALS,
    "growth": STEPS,
}
SECTIONS_WITH_PEERS = ["lloyd", "init", "defaults", "general"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tests/bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="sections, and cases such as fashion or fashion.k10 (default: all of either)",
    )
    parser.add_argument("--runs", type=int, default=3, help="take the best of so many (default: 3)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--reuse-peers", action="store_true", help="keep the peers' recorded times")
    mode.add_argument("--peers-only", action="store_true", help="do not run lloyd")
    mode.add_argument("--report", action="store_true", help="only print all recorded results")
    arguments = parser.parse_intermixed_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def parts_of(section: str) -> Sequence[Case | Trial | Step]:
    return OTHER_SECTIONS[section] if section in OTHER_SECTIONS else SECTIONS[section][1]


def select(names: list[str], offered: list[str]) -> tuple[list[str], set[str]]:
    """Gives the sections, and the names of their parts. After a section that has a part of some
    name, such as `predict`, the name means that part."""
    sections: list[str] = []
    wanted = set()
    for name in names:
        is_part = any(name in part.aliases for section in sections for part in parts_of(section))
        if name in offered and not is_part:
            sections.append(name)
        else:
            wanted.add(name)
    parts = [part for section in sections or offered for part in parts_of(section)]
    if unknown := wanted.difference(*(part.aliases for part in parts)):
        cases = " ".join(dict.fromkeys(part.name for part in parts))
        sys.exit(
            f"no section or case {min(unknown)}\nsections: {' '.join(offered)}\ncases: {cases}"
        )
    return sections or offered, wanted


def among(parts: list[Part], wanted: set[str]) -> list[Part]:
    return [part for part in parts if not wanted or wanted & part.aliases]


def main() -> None:
    arguments = parse_arguments()
    if arguments.report:
        print(markdown(read_results(Path(os.environ["LLOYD_BENCH_RESULTS"]))))
        return
    offered = SECTIONS_WITH_PEERS if arguments.peers_only else [*SECTIONS, *OTHER_SECTIONS]
    sections, wanted = select(arguments.names, offered)
    benchmark = Benchmark(arguments)
    for section, (measure, cases) in SECTIONS.items():
        for case in among(cases, wanted) if section in sections else []:
            measure(benchmark, section, case, prepare(case, benchmark.workloads))
    if "service" in sections and not wanted:
        benchmark.load_service()
    this_run = benchmark.results.copy()
    this_run["tables"] = benchmark.measured
    this_run["service"] = benchmark.figures
    this_run["files"] = benchmark.read_files() if "files" in sections and not wanted else []
    this_run["features"] = benchmark.try_features(
        among(TRIALS, wanted) if "features" in sections else []
    )
    this_run["growth"] = benchmark.grow(among(STEPS, wanted) if "growth" in sections else [])
    print(markdown(this_run))
    if benchmark.disagreements:
        sys.exit("\n".join(benchmark.disagreements))


if __name__ == "__main__":
    main()
