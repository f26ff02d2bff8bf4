"""A comparison in words and small tables, which claim a difference only where chance can't explain it."""

from math import isfinite

from pca_cli.analysis.comparing.comparison import MOST_LISTED, Comparison, Shifts
from pca_cli.analysis.finding import Section
from pca_cli.core.comparing.chance import CONFIDENCE
from pca_cli.core.comparing.structure import EQUAL, SIMILAR, Likeness, Verdict
from pca_cli.rounding import as_precise_as, beside
from pca_cli.wording import counted, listing, printable

_MOST_PAIRS = 30
_NOTABLE_PERSISTENCE = 0.3


def headline(comparison: Comparison) -> str:
    """Say whether the structure is the same, and name any large change in the columns' spread."""
    return " ".join([_of_structure(comparison), *_of_spread(comparison)])


def _of_structure(comparison: Comparison) -> str:
    structures = comparison.structures
    both = f"{comparison.first.phrase} and {comparison.second.phrase}"
    both = both[0].upper() + both[1:]
    angle = f"{structures.angles[-1]:.0f}°"
    if structures.verdict == Verdict.SAME:
        lowest = beside(min(pair.likeness.cosine for pair in structures.pairs), EQUAL)
        extent = " in the components that both keep" if _unmatched(comparison) else ""
        return f"{both} have the same structure{extent}: the lowest congruence is {lowest}."
    if different := _pairs_judged(comparison, Verdict.DIFFERENT):
        return f"{both} differ by more than chance, in {listing(different, 6)}."
    unequal = listing(_pairs_judged(comparison, Verdict.UNDECIDED), 6)
    if structures.verdict == Verdict.DIFFERENT:
        sentence = f"{both} differ by more than chance: the spaces that their components span are {angle} apart."
        return f"{sentence} The two are not equal in {unequal}." if unequal else sentence
    if structures.verdict == Verdict.SAME_SPACE:
        fewer, more = sorted((comparison.first, comparison.second), key=lambda side: side.components.fit.rank)
        if (inner := fewer.components.fit.rank) == (outer := more.components.fit.rank):
            return f"{both} span the same space, to within {angle}. Their components are turned differently in it."
        return (
            f"The space of the {counted(inner, 'component')} of {fewer.phrase} lies inside that of the {outer} of "
            f"{more.phrase}, to within {angle}. The two are not equal in {unequal}."
        )
    if comparison.obstacle:
        return f"{both} are not equal in {unequal}. Whether that is chance was not tested."
    if all(pair.likeness.by_chance is not None for pair in structures.pairs if pair.likeness.cosine < EQUAL):
        return f"{both} are not equal in {unequal}, but simulated samples of one population differ as much."
    return f"{both} are not equal in {unequal}. These rows can't tell whether that is chance."


def _of_spread(comparison: Comparison) -> list[str]:
    if comparison.shifts is None or not (changed := comparison.much_changed_deviations):
        return []
    ratios = comparison.shifts.ratios
    changes = [
        f"{printable(comparison.columns[at], 40)} ({f'{ratios[at] - 1:+,.0%}' if isfinite(ratios[at]) else 'from 0'})"
        for at in changed
    ]
    return [
        f"The deviation is much changed in {comparison.second.phrase} for {listing(changes, 4)}; that is not tested."
    ]


def sections(comparison: Comparison) -> list[Section]:
    found = [_components(comparison), _loadings(comparison)]
    if comparison.shifts is not None:
        found += [_means(comparison, comparison.shifts), _deviations(comparison, comparison.shifts)]
    return found


def method(comparison: Comparison) -> list[str]:
    """Explain the measures, for a reader who has to judge them."""
    sentences = [
        "The components are paired so that their squared congruences add up to the most, and a pair's signs are made "
        "to agree. Tucker's congruence is the cosine between two components' loadings. By Lorenzo-Seva and ten Berge "
        f"(2006), components count as equal from {EQUAL}, and as fairly similar from {SIMILAR}.",
        "The principal angles are between the spaces that the kept components span, so no rotation changes them. The "
        "spaces count as the same up to 18°, whose cosine is 0.95.",
    ]
    if not comparison.obstacle:
        sentences.append(
            "The limits of chance come from simulated pairs of samples of these sizes, drawn from one population "
            f"like each model's and fitted in the same way. {CONFIDENCE:.0%} of the pairs stay within all the limits "
            'at once. Uneven weights, filled gaps and heavy tails each count as fewer rows. A limit is "unknown" '
            "where these rows don't pin the component down, usually because its eigenvalue is near another."
        )
        if comparison.structures.weighted_space.by_chance is not None:
            sentences.append(
                "The two spaces are also tested as wholes, against the same samples. In that test a component counts "
                "for more, the farther its eigenvalue stands above the discarded ones, so it holds despite near ties."
            )
        sentences.append(
            "Rows that resemble the row before them count as fewer too, as in a first-order autoregression. Otherwise "
            "the rows are taken to be independent, so any clustering, as of pupils in schools, isn't allowed for."
        )
    if comparison.shifts is not None:
        sentences.append(
            f"The means are those of the prepared columns. Each has Welch's test at {1 - CONFIDENCE:.0%}, with "
            "Bonferroni's correction for the number of columns. The deviations are not tested."
        )
    return sentences


def _components(comparison: Comparison) -> Section:
    structures, first, second = comparison.structures, comparison.first, comparison.second
    ours, theirs = first.components.fit.component_shares, second.components.fit.component_shares
    rows = [
        [
            f"{our_name} ({ours[pair.first]:.1%})",
            f"{their_name} ({theirs[pair.second]:.1%})",
            congruence_text(pair.likeness),
            _limit(pair.likeness, comparison),
            _reading(pair.likeness, comparison),
        ]
        for (our_name, their_name), pair in zip(comparison.pair_names, structures.pairs[:_MOST_PAIRS], strict=False)
    ]
    sentences = []
    if len(structures.pairs) > _MOST_PAIRS:
        sentences.append(f"These are the first {_MOST_PAIRS} of {len(structures.pairs):,} pairs. --summary has all.")
    sentences += _unmatched(comparison)
    sentences.append(_angles(comparison))
    if comparison.obstacle:
        sentences.append(f"What chance would give is not estimated, since {comparison.obstacle}.")
    elif comparison.serial_correlation >= _NOTABLE_PERSISTENCE:
        sentences.append(
            f"Consecutive rows correlate by about {comparison.serial_correlation:.2f}, so they count as fewer. If "
            "they are only sorted, and not in order of time, shuffle them."
        )
    elif structures.verdict == Verdict.UNDECIDED:
        sentences.append("More rows would help to tell, and so would keeping only components that stand apart.")
    header = [first.heading, second.heading, "congruence", "by chance, down to", ""]
    return Section("Matched components, with their shares of the variance", sentences, rows, header, "<<>><")


def _pairs_judged(comparison: Comparison, verdict: Verdict) -> list[str]:
    pairs = zip(comparison.pair_names, comparison.structures.pairs, strict=True)
    return [
        f"{pair_name(names)} (congruence {congruence_text(pair.likeness)})"
        for names, pair in pairs
        if pair.likeness.verdict == verdict
    ]


def pair_name(names: tuple[str, str]) -> str:
    return "/".join(dict.fromkeys(names))


def congruence_text(likeness: Likeness) -> str:
    return beside(likeness.cosine, EQUAL, SIMILAR, decimals=3)


def _limit(likeness: Likeness, comparison: Comparison) -> str:
    if likeness.by_chance is None:
        return "-" if comparison.obstacle else "unknown"
    return f"{likeness.by_chance:.3f}"


def _reading(likeness: Likeness, comparison: Comparison) -> str:
    if likeness.verdict == Verdict.SAME:
        return "equal, with a small but real difference" if likeness.is_beyond_chance else "equal"
    size = "fairly similar" if likeness.cosine >= SIMILAR else "unlike"
    if likeness.by_chance is None:
        return size if comparison.obstacle else f"{size}; not tested alone"
    return f"{size}; differs by more than chance" if likeness.is_beyond_chance else f"{size}; may be chance"


def _unmatched(comparison: Comparison) -> list[str]:
    pairs, sentences = comparison.structures.pairs, []
    for side, matched in (
        (comparison.first, {pair.first for pair in pairs}),
        (comparison.second, {pair.second for pair in pairs}),
    ):
        names = [name for at, name in enumerate(side.components.names[: side.components.fit.rank]) if at not in matched]
        if names:
            sentences.append(
                f"{listing(names, 6)} of {side.phrase} {'has' if len(names) == 1 else 'have'} no counterpart."
            )
    return sentences


def _angles(comparison: Comparison) -> str:
    structures = comparison.structures
    if structures.is_whole_space:
        return "Every dimension is kept, so the angles between the two spaces say nothing."
    angles = [f"{angle:.1f}°" for angle in structures.angles[::-1]]
    sentence = f"The angles between the two spaces are {listing(angles, 8)}"
    if len(angles) == 1:
        sentence = f"The angle between the two spaces is {angles[0]}"
    if (limit := structures.space.angle_by_chance) is not None:
        sentence += f"; chance gives up to {limit:.1f}°"
    elif not comparison.obstacle:
        sentence += "; the largest that chance gives is unknown"
    if structures.weighted_space.verdict == Verdict.DIFFERENT and not structures.space.is_beyond_chance:
        return f"{sentence}. Taken as wholes, the spaces differ by more than chance."
    return f"{sentence}."


def _loadings(comparison: Comparison) -> Section:
    first, second, structures, names = comparison.first, comparison.second, comparison.structures, comparison.pair_names
    rows = []
    for pair, at in comparison.largest_of_loadings:
        ours, theirs = first.loadings[pair, at], second.loadings[pair, at]
        numbers = [
            f"{value:+z.{2 if len(comparison.columns) <= 100 else 3}f}" for value in (ours, theirs, theirs - ours)
        ]
        rows.append([printable(comparison.columns[at], 40), pair_name(names[pair]), *numbers])
    if any(pair.likeness.is_beyond_chance for pair in structures.pairs):
        sentence = "These are in the components that differ by more than chance. Single loadings are not tested."
    else:
        sentence = "These are not tested."
    header = ["column", "component", first.heading, second.heading, "difference"]
    return Section("Loadings that differ most", [sentence], rows, header, "<<>")


def _means(comparison: Comparison, shifts: Shifts) -> Section:
    first, second, is_real = comparison.first, comparison.second, shifts.is_beyond_chance
    rows = [
        [
            printable(comparison.columns[at], 40),
            *(
                as_precise_as(side.means[at], max(first.deviations[at], second.deviations[at]))
                for side in (first, second)
            ),
            f"{shifts.of_means[at]:+z.2f}",
            "more than chance" if is_real is not None and is_real[at] else "",
        ]
        for at in shifts.largest_of_means
    ]
    if is_real is None:
        sentence = "These are not tested."
    elif not (real := int(is_real.sum())):
        sentence = "No mean differs by more than chance."
    elif real == 1:
        sentence = f"Only the mean of {rows[0][0]} differs by more than chance."
    else:
        sentence = f"The means of {real:,} of the {counted(len(is_real), 'column')} differ by more than chance."
        if real > MOST_LISTED:
            sentence += f" These are the {MOST_LISTED} largest differences."
    header = ["column", first.heading, second.heading, "in deviations", ""]
    return Section("Means that differ most", [sentence], rows, header, "<>>><")


def _deviations(comparison: Comparison, shifts: Shifts) -> Section:
    first, second = comparison.first, comparison.second
    rows = [
        [
            printable(comparison.columns[at], 40),
            *(
                as_precise_as(side.deviations[at], min(first.deviations[at], second.deviations[at]))
                for side in (first, second)
            ),
            f"{shifts.ratios[at]:.2f}",
        ]
        for at in shifts.largest_of_deviations
    ]
    header = ["column", first.heading, second.heading, "ratio"]
    return Section("Deviations that differ most", ["These are not tested."], rows, header, "<>")
