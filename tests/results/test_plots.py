import sys
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pytest

import crapsim
from tests.helpers import DATA

TABLE = {"bankroll": 100, "rolls": 20}
ODD_LABEL = r"_$\nope$ & <b>"


def sessions():
    return crapsim.simulate_sessions("iron-cross", 1234, **TABLE, exact=True, seed=77)


def comparison(**options):
    return crapsim.compare(
        {ODD_LABEL: "pass 10", "b": "field 5"}, 1234, **TABLE, seed=77, **options
    )


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "draw",
    [
        lambda: crapsim.simulate_rounds(1234, seed=77).plot(),
        lambda: crapsim.simulate_walks(1234, start=5, seed=77).plot(),
        lambda: crapsim.simulate_three_dice(1234, seed=77).plot(),
        lambda: crapsim.simulate_rounds(1234, seed=77).plot(kind="by-roll"),
        lambda: crapsim.simulate_walks(1234, start=5, seed=77).plot(kind="paths"),
        lambda: crapsim.simulate_walks(1234, start=5, seed=77).plot(kind="lengths"),
        lambda: sessions().plot(),
        lambda: sessions().plot(kind="outlay"),
        lambda: sessions().plot(kind="paths"),
        lambda: sessions().plot(kind="survival"),
        lambda: comparison().plot(),
        lambda: comparison(rank_by="ruined").plot(),
        lambda: comparison().plot(kind="survival"),
    ],
)
def test_pictures_are_labelled_and_carry_n_and_the_seed(draw):
    ax = draw()
    ax.figure.canvas.draw()
    assert ax.get_xlabel() and ax.get_ylabel()
    assert "1,234" in ax.get_title() and "seed 77" in ax.get_title()


def test_the_curve_is_the_runs_own_prefixes():
    trials, rates = crapsim.simulate_rounds(5000, seed=1).plot().lines[1].get_data()
    assert (
        trials[-1] == 5000
        and rates[40] == crapsim.simulate_rounds(trials[40], seed=1).win_rate.value
    )


def test_the_exact_distribution_lies_over_the_simulated_one():
    given = plt.subplots()[1]
    assert sessions().plot(given) is given
    simulated, exact = (patch.get_data() for patch in given.patches)
    assert list(simulated.edges) == list(exact.edges) and exact.values.sum() == pytest.approx(
        1, abs=0.02
    )


def test_bins_follow_the_lattice_of_nets():
    solution = crapsim.exact.sessions("pass-odds", unit=15, bankroll=300, shooters=10)
    edges = solution.plot().patches[0].get_data().edges
    assert set(edges % 15) == {7.5}


def test_a_label_stays_text():
    legend = comparison().plot(kind="survival").get_legend()
    assert ODD_LABEL.replace("$", r"\$") in [text.get_text() for text in legend.get_texts()]


@pytest.mark.parametrize(
    "arguments",
    [
        "rounds -n 1",
        "sessions inside --bankroll 1 -n 1",
        "rounds -n 1 --plot-kind by-roll",
        "walks --start 1 -n 1 --plot-kind paths",
        "walks --start 1 -n 1 --plot-kind lengths",
        "sessions inside --bankroll 1 -n 1 --plot-kind outlay",
        "best --bankroll 1 --goal 2",
        f"fairness {DATA}/logs/calls.txt",
        f"rounds --dice {DATA}/logs/calls.txt --plot-kind by-roll",
        "solve inside --rolls 3",
        "compare inside --rolls 1 -n 1",
    ],
)
def test_the_command_saves_even_the_smallest_picture(command, tmp_path, arguments):
    assert command(*arguments.split(), "--plot", tmp_path / "picture.png").status == 0
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_without_matplotlib_the_error_names_the_extra(command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        crapsim.simulate_rounds(10).plot()
    ran = command("--plot", tmp_path / "picture.png")
    assert (ran.status, ran.out) == (2, "") and "[plot]" in ran.err


def test_the_labels_of_a_long_ranking_do_not_overlap():
    sweep = [f"field {stake}, any-craps {stake}, hard 6 {stake}" for stake in range(1, 25)]
    ax = crapsim.compare(sweep, 20, rolls=2, seed=1).plot()
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) == 24 and not any(a.overlaps(b) for a, b in pairwise(boxes))


def test_runs_on_one_axes_differ_in_colour_and_share_a_short_legend():
    ax = None
    for seed in range(3):
        ax = crapsim.simulate_rounds(2000, seed=seed).plot(ax)
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(labels) == 5 and labels[2:] == [
        f"2,000 rounds with seed {seed}" for seed in range(3)
    ]
    assert len({line.get_color() for line in ax.get_legend().get_lines()[1:]}) == 3


def words_in(ax):
    texts = [*ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else ())]
    return " ".join([ax.get_xlabel(), ax.get_ylabel(), *(text.get_text() for text in texts)])


def test_the_outlay_picture_promises_cover_only_with_no_bankroll():
    capped = crapsim.simulate_sessions("three-point-molly", 999, bankroll=300, rolls=99, seed=1)
    words = words_in(capped.plot(kind="outlay"))
    assert "cover" not in words and f"{capped.ruined:.1%} were ruined" in words
    for n, promises in (999, True), (3, False):
        free = crapsim.simulate_sessions("pass 10", n, rolls=99, seed=1)
        assert ("covers 99%" in words_in(free.plot(kind="outlay"))) == promises


def test_the_histogram_marks_the_mean_the_share_ahead_and_ruin():
    night = crapsim.simulate_sessions("pass 30", 999, **TABLE, exact=True, seed=1)
    for result in (night, night.exact):
        ax = result.plot()
        assert f"{result.ahead:.1%} end ahead" in words_in(ax)
        assert f"ruined: {result.ruined:.1%}" in words_in(ax)
        marked = sorted(line.get_xdata()[0] for line in ax.lines)
        assert marked == pytest.approx([-90, float(result.mean_net), 0])


def test_a_long_legend_is_beside_the_curves():
    sweep = crapsim.compare([f"field {x}" for x in range(1, 31)], 20, **TABLE, seed=1)
    ax = sweep.plot(kind="survival")
    ax.figure.canvas.draw()
    legend = ax.get_legend().get_window_extent()
    assert ax.bbox.x1 <= legend.x0 and legend.x1 <= ax.figure.bbox.x1 and legend.y0 >= 0


def test_the_paths_stand_beside_the_figures_of_the_whole_run():
    options = {"bankroll": 1000, "hours": 1, "rules": {"table_max": 2000}, "seed": 1}
    result = crapsim.simulate_sessions("pass 15 martingale", 5000, **options)
    ax = result.plot(kind="paths")
    ends = [bar.get_segments()[0][:, 1].tolist() for bar in ax.collections]
    assert ends == (1000 + result.quantile([[0.05, 0.95], [0.25, 0.75]]).value).tolist()
    legend = " ".join(text.get_text() for text in ax.get_legend().get_texts())
    assert f"{abs(result.mean_net.value):.2f}" in legend and f"{result.ruined.value:.1%}" in legend
    assert "first 40 sessions" in ax.get_xlabel()


@pytest.mark.parametrize("strategy", ["$96 across full-press", "pass 10 martingale"])
def test_a_histogram_fills_its_picture(strategy):
    bankroll = 1000 if "across" in strategy else None
    ax = crapsim.simulate_sessions(strategy, 30_000, bankroll=bankroll, hours=2, seed=1).plot()
    shares, edges, _ = ax.patches[0].get_data()
    heights = ax.transLimits.transform(ax.transScale.transform(np.c_[edges[1:], shares]))[:, 1]
    assert np.ptp(edges) > 0.6 * np.ptp(ax.get_xlim()) and np.sum(heights > 0.02) > 8
