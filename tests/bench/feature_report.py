"""The sections `features` and `growth` as Markdown, each with its worst gaps."""

from feature_list import FEATURES, INPUTS, TRIALS
from markup import markdown_row
from results import (
    C_LOCAL,
    COMMAND,
    CURVE,
    INTERFACES,
    IPC,
    MEGABYTE,
    PYTHON_LOCAL,
    Growth,
    Times,
)

FORMATS = {feature.name for feature in FEATURES if feature.group == "formats"}
VENUES = {
    "within a process": {C_LOCAL, PYTHON_LOCAL},
    "as a command": {COMMAND},
    "on a cluster": set(INTERFACES) - {C_LOCAL, PYTHON_LOCAL, COMMAND},
}
MOST_GAPS = 8
NOISE = 1.25  # between runs of one command


def milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{1e3 * seconds:,.{(seconds < 0.01) + (seconds < 0.001)}f}"


def best_peer(times: Times) -> tuple[float, str] | None:
    return min(((s, name) for name, s in times.items() if name not in INTERFACES), default=None)


def feature_row(feature: str, times: Times) -> str:
    cells = [feature, *(milliseconds(times.get(name)) for name in INTERFACES)]
    if not (peer := best_peer(times)):
        return markdown_row([*cells, "", "", ""])
    ratios = (f"{peer[0] / times[n]:.2f}x" if n in times else "" for n in (PYTHON_LOCAL, COMMAND))
    return markdown_row([*cells, f"{milliseconds(peer[0])} {peer[1]}", *ratios])


def worst(gaps: list[tuple[float, str]], what: str) -> list[str]:
    named = ", ".join(f"{name} {gap:.1f}x" for gap, name in sorted(gaps, reverse=True)[:MOST_GAPS])
    return ["", f"{what}: {len(gaps)}. The worst: {named}." if gaps else f"{what}: none."]


def peer_gaps(trials: dict[str, Times], interfaces: set[str]) -> list[tuple[float, str]]:
    """Each feature's slowest of these. A peer only reads a format, so uploads are left out."""
    gaps = []
    for feature, times in trials.items():
        timed = (interfaces & times.keys()) - ({IPC, CURVE} if feature in FORMATS else set())
        if timed and (peer := best_peer(times)):
            gaps.append((max(times[name] for name in timed) / peer[0], feature))
    return [gap for gap in gaps if gap[0] > 1]


def features_tables(trials: dict[str, Times]) -> list[str]:
    lines = []
    for name, (size, k) in INPUTS.items():
        rows = {
            t.feature.name: trials[t.name] for t in TRIALS if t.input == name and t.name in trials
        }
        if rows:
            lines += [
                "",
                f"### Features on {size.rows:,} x {size.columns}, k = {k} (ms)",
                "",
                markdown_row(["feature", *INTERFACES, "best peer", "over Python", "over CLI"]),
                "|---|" + "--:|" * (len(INTERFACES) + 3),
                *(feature_row(feature, times) for feature, times in rows.items()),
            ]
            for where, interfaces in VENUES.items():
                lines += worst(peer_gaps(rows, interfaces), f"Slower than the peer {where}")
    return lines


def time_factor(growth: Growth) -> float:
    return growth["after"]["seconds"] / growth["before"]["seconds"]


def memory_factor(growth: Growth) -> float:
    return growth["after"]["peak_bytes"] / growth["before"]["peak_bytes"]


def growth_row(name: str, growth: Growth) -> str:
    usages = growth["before"], growth["after"]
    times = " → ".join(milliseconds(usage["seconds"]) for usage in usages)
    peaks = " → ".join(f"{usage['peak_bytes'] / MEGABYTE:.0f}" for usage in usages)
    factors = f"{time_factor(growth):.1f}x", f"{memory_factor(growth):.1f}x"
    return markdown_row(
        [*name.split("."), f"{growth['work']}x", times, factors[0], peaks, factors[1]]
    )


def growth_table(growths: dict[str, Growth]) -> list[str]:
    lines = [
        "",
        "### Growth",
        "",
        markdown_row(["job", "ten times the", "work", "ms", "time", "peak MB", "memory"]),
        "|---|---|" + "--:|" * 5,
        *(growth_row(name, growth) for name, growth in growths.items()),
    ]
    for what, factor in (("Time", time_factor), ("Memory", memory_factor)):
        gaps = [(factor(growth) / growth["work"], name) for name, growth in growths.items()]
        lines += worst([gap for gap in gaps if gap[0] > NOISE], f"{what} that outgrows the work")
    return lines
