"""The families of smooth shapes, and the prior weight of each."""

from dataclasses import dataclass
from functools import cache
from math import inf

from quantal.numerics.links import CLOGLOG, LINEAR, LOGIT, LOGLOG, PROBIT

T = dict(
    more=0.5,
    jump=2.5,
    level=1.5,
    logit=0.12,
    probit=0.06,
    skew=0.03,
    linear=0.08,
    one=0.4,
    both=0.25,
    gp=0.15,
    gplin=0.08,
    gpsat=0.05,
    broken=0.05,
    brokengp=0.03,
    endmean=-1.8,
    endsd=1.3,
    s_plane=0.2,
    s_sat=0.2,
    s_gp=0.3,
    s_gpsat=0.3,
)


@dataclass(frozen=True, eq=False)
class Family:
    """A rung is (the line's slope, the process's amplitude, its share of the weight)."""

    name: str
    weight: float
    link: int
    ends: tuple[bool, bool]
    lengths: tuple[tuple[float, ...], ...]
    rungs: tuple[tuple[float, float, float], ...]
    end_prior: tuple[float, float] = (-1.8, 1.3)


@cache
def families(factors: int, free: tuple[bool, bool], start: int | None) -> list[Family]:
    ep = (T["endmean"], T["endsd"])
    neither = (False, False)
    if factors == 2:
        flat = ((inf, inf),)
        slopes = ((3, 0, 0.3), (10, 0, 0.4), (30, 0, 0.3))
        sharp = ((5, 0, 0.2), (15, 0, 0.2), (50, 0, 0.2), (150, 0, 0.2), (500, 0, 0.2))
        L = (
            (0.5, 0.5),
            (0.3, inf),
            (inf, 0.3),
            (0.25, 0.25),
            (0.12, inf),
            (inf, 0.12),
            (0.13, 0.13),
        )
        return [
            Family("sigmoid", T["s_plane"], LOGIT, neither, flat, slopes),
            Family("sigmoid", T["s_sat"], LOGIT, free, flat, sharp, ep),
            Family(
                "smooth",
                T["s_gp"],
                LOGIT,
                neither,
                L,
                ((3, 0.5, 0.25), (5, 1.5, 0.35), (10, 4, 0.3), (20, 10, 0.1)),
            ),
            Family(
                "smooth",
                T["s_gpsat"],
                LOGIT,
                free,
                L,
                ((5, 3, 0.25), (12, 9, 0.25), (30, 27, 0.25), (90, 80, 0.25)),
                ep,
            ),
        ]
    flat = ((inf,),)
    slopes = ((3, 0, 0.2), (10, 0, 0.45), (35, 0, 0.3), (120, 0, 0.05))
    ends: dict[tuple[bool, bool], float] = {}
    for floor, ceiling, share in ((0, 0, 1), (1, 0, T["one"]), (0, 1, T["one"]), (1, 1, T["both"])):
        key = (bool(floor or start == 0) and free[0], bool(ceiling or start == 1) and free[1])
        ends[key] = ends.get(key, 0) + share
    links = ((LOGIT, T["logit"]), (PROBIT, T["probit"]), (CLOGLOG, T["skew"]), (LOGLOG, T["skew"]))
    L1 = ((0.4,), (0.22,), (0.12,), (0.065,), (0.035,))
    out = [
        Family("sigmoid", w * share, link, key, flat, slopes, ep)
        for link, w in links
        for key, share in ends.items()
    ]
    out += [
        Family("line", T["linear"], LINEAR, neither, flat, ((2.5, 0, 1),)),
        Family(
            "smooth", T["gp"], LOGIT, neither, L1, ((4, 0.5, 0.3), (5, 1.3, 0.4), (8, 3.5, 0.3))
        ),
        Family("smooth", T["gplin"], LINEAR, neither, L1[:3], ((2, 0.4, 0.4), (2, 1.0, 0.6))),
    ]
    if any(free):
        out += [Family("smooth", T["gpsat"], LOGIT, free, L1[:4], ((6, 3, 0.5), (12, 8, 0.5)), ep)]
    return out


@cache
def broken() -> list[Family]:
    neither = (False, False)
    return [
        Family("broken", T["broken"] / 2, LOGIT, neither, ((inf,),), ((3, 0, 1),)),
        Family("broken", T["broken"] / 2, LINEAR, neither, ((inf,),), ((2, 0, 1),)),
        Family(
            "broken",
            T["brokengp"],
            LOGIT,
            neither,
            ((0.4,), (0.22,), (0.12,), (0.065,)),
            ((3, 0.6, 0.5), (4, 1.8, 0.5)),
        ),
    ]
