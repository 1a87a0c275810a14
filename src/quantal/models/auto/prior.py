"""The families of shapes, and the prior weight of each.

Slopes, amplitudes and jumps are on the logit scale, and lengths are shares of the range. The
weights were set on random curves of many kinds; only their ratios matter.
"""

from dataclasses import dataclass
from functools import cache

from quantal.models.auto.basis import Bends
from quantal.numerics.links import CLOGLOG, LINEAR, LOGIT, LOGLOG, PROBIT

# Prior standard deviations: of the middle of a curve, of a jump, and of a control's own offset.
LEVEL, JUMP, CONTROL = 1.5, 2.5, 2.0
# The logit of an estimated floor's distance from 0, or a ceiling's from 1.
END_MEAN, END_SD = -1.8, 1.3

STEPS = {1.5: 4.0, 4.0: 2.5}  # The expected number of cuts, and its weight.
STAIRCASE = 0.5  # The share of step functions that go one way only.
ANOTHER_JUMP = 0.5

Ends = tuple[bool, bool]
NEITHER, FLOOR, CEILING, BOTH = (False, False), (True, False), (False, True), (True, True)
T = dict(s1=1.0, s2=1.0, s3=1.0, s4=1.0, gp=7.0, sat=0.7, rough=0, bent=0.3, line=1.8)


@dataclass(frozen=True, eq=False)
class Family:
    """`ends` says whether the floor and the ceiling are estimated. `bends` and `rungs` map to
    shares of the weight; a rung is the standard deviations of the slope and of the bend."""

    name: str
    weight: float
    link: int
    ends: Ends
    bends: dict[Bends, float]
    rungs: dict[tuple[float, float], float]


_STRAIGHT: dict[Bends, float] = {("straight",): 1}

BROKEN = [
    Family("broken", 2.0, LINEAR, NEITHER, _STRAIGHT, {(1.5, 0): 1}),
    Family(
        "broken", 4.0, LOGIT, NEITHER, {(0.35,): 0.7, (0.17,): 0.2, (0.08,): 0.1}, {(3, 1.6): 1}
    ),
]


@cache
def families(factors: int, free: Ends, start: int | None) -> list[Family]:
    """Return the smooth families, given the ends that may be estimated and a control's end."""
    return _curves(free, start) if factors == 1 else _surfaces(free)


def _curves(free: Ends, start: int | None) -> list[Family]:
    sigmoids = {
        (LOGIT, NEITHER): 3.8,
        (LOGIT, FLOOR): 0.6,
        (LOGIT, CEILING): 0.6,
        (LOGIT, BOTH): 0.4,
        (PROBIT, NEITHER): 2.3,
        (PROBIT, BOTH): 0.4,
        (CLOGLOG, NEITHER): 0.9,
        (CLOGLOG, BOTH): 0.3,
        (LOGLOG, NEITHER): 0.9,
        (LOGLOG, BOTH): 0.3,
    }
    # A control lies on a sigmoid's asymptote, which must then be estimated unless it is fixed.
    allowed: dict[tuple[int, Ends], float] = {}
    for (link, (floor, ceiling)), weight in sigmoids.items():
        key = link, ((floor or start == 0) and free[0], (ceiling or start == 1) and free[1])
        allowed[key] = allowed.get(key, 0) + weight
    slopes = {(10, 0): 0.8, (40, 0): 0.17, (160, 0): 0.03}
    lengths = {(0.35,): 0.45, (0.2,): 0.27, (0.115,): 0.2, (0.06,): 0.06, (0.03,): 0.02}
    return [
        *(Family("sigmoid", w, *key, _STRAIGHT, slopes) for key, w in allowed.items()),
        Family("line", T["line"], LINEAR, NEITHER, _STRAIGHT, {(2, 0): 1}),
        Family("smooth", T["bent"], LOGIT, NEITHER, {("early",): 1}, {(3, 1.2): 1}),
        Family("smooth", T["bent"], LOGIT, NEITHER, {("late",): 1}, {(3, 1.2): 1}),
        Family(
            "smooth",
            T["gp"],
            LOGIT,
            NEITHER,
            lengths,
            {(6, 0.5): 0.1, (1.5, 1.3): 0.55, (3, 3.5): 0.35},
        ),
        Family(
            "smooth",
            T["sat"],
            LOGIT,
            free,
            {(0.2,): 0.6, (0.1,): 0.4},
            {(4, 3): 0.6, (12, 10): 0.4},
        ),
    ] + (
        [Family("rough", T["rough"], LINEAR, NEITHER, {(0.05,): 1}, {(3, 0.5): 1})]
        if T["rough"]
        else []
    )


def _surfaces(free: Ends) -> list[Family]:
    S = "straight"
    flat = {(S, S): 1.0}
    L = dict.fromkeys(
        ((0.5, 0.5), (0.3, S), (S, 0.3), (0.25, 0.25), (0.12, S), (S, 0.12), (0.13, 0.13)), 1 / 7
    )
    return [
        Family("sigmoid", 0.2, LOGIT, NEITHER, flat, {(3, 0): 0.3, (10, 0): 0.4, (30, 0): 0.3}),
        Family(
            "sigmoid",
            0.2,
            LOGIT,
            free,
            flat,
            dict.fromkeys([(5, 0), (15, 0), (50, 0), (150, 0), (500, 0)], 0.2),
        ),
        Family(
            "smooth",
            0.3,
            LOGIT,
            NEITHER,
            L,
            {(3, 0.5): 0.25, (5, 1.5): 0.35, (10, 4): 0.3, (20, 10): 0.1},
        ),
        Family(
            "smooth",
            0.3,
            LOGIT,
            free,
            L,
            dict.fromkeys([(5, 3), (12, 9), (30, 27), (90, 80)], 0.25),
        ),
    ]
