"""The default model on curves and surfaces whose truth is known."""

import numpy as np
import pytest
from samples import counts, rows
from scipy.special import expit

import quantal as q

GRID = np.linspace(0.02, 0.98, 97)
SQUARE = np.stack(np.meshgrid(GRID[::4], GRID[::4]), axis=-1).reshape(-1, 2)


def logistic(x):
    return expit(8 * (x - 0.5))


def cliff(x):
    return 0.1 + 0.3 * x + 0.5 * (x > 0.6180339)


def plane(u, v):
    return expit(6 * u + 3 * v - 4.5)


@pytest.mark.parametrize("truth", [logistic, cliff, lambda x: 0.5 + 0.3 * np.sin(9 * x)])
def test_bands_and_simultaneous_bands_cover(truth):
    pointwise, whole = [], []
    for seed in range(40):
        fit = q.fit(*rows(truth, 500, seed))
        for shares, band in (pointwise, fit.band(GRID)), (whole, fit.band(GRID, simultaneous=True)):
            shares.append((band.lower <= truth(GRID)) & (truth(GRID) <= band.upper))
    assert 0.9 < np.mean(pointwise) < 0.995
    assert np.mean(np.all(whole, axis=1)) >= 0.85


def test_a_jumps_place_keeps_the_resolution_of_the_data():
    (jump,) = q.fit(*rows(cliff, 300_000)).jumps()
    assert jump.lower <= 0.6180339 <= jump.upper < jump.lower + 1e-4
    assert jump.size == pytest.approx(0.5, abs=0.03) and jump.probability > 0.99


def test_a_fall_has_a_negative_size_and_the_rule_can_be_changed():
    fit = q.fit(*rows(lambda x: np.where(x < 0.3, 0.7, 0.4), 5000))
    assert [round(jump.size, 1) for jump in fit.jumps()] == [-0.3]
    assert fit.jumps(size=0.5) == []


@pytest.mark.parametrize("truth", [logistic, lambda x: expit(40 * (x - 0.35))])
def test_a_smooth_rise_is_no_jump(truth):
    assert not any(q.fit(*rows(truth, 2000, seed)).jumps() for seed in range(10))


def test_a_relative_threshold_lies_between_the_estimated_floor_and_ceiling():
    fit = q.fit(*rows(lambda x: 0.3 + 0.6 * expit(20 * (x - 0.5)), 5000))
    found = fit.threshold(0.5, relative=True)
    assert found.response == pytest.approx(0.6, abs=0.02) and found.lower < 0.5 < found.upper
    assert fit.threshold(0.5).upper < 0.5


def test_a_one_sided_bound_is_a_limit_of_the_wider_interval():
    fit = q.fit(*rows(logistic, 500))
    both, upper = fit.threshold(0.9, level=0.9), fit.threshold(0.9, side="upper")
    assert (upper.lower, upper.upper) == (-np.inf, pytest.approx(both.upper))


def test_exceedance_and_bands_are_those_of_the_draws():
    fit = q.fit(*rows(logistic, 200))
    draws, band = fit.draws(GRID), fit.band(GRID, 0.8)
    assert fit.exceedance(GRID, 0.4) == pytest.approx((draws > 0.4).mean(axis=0))
    expected = np.quantile(draws, [0.1, 0.9], axis=0, method="hazen")
    assert np.array([band.lower, band.upper]) == pytest.approx(expected, abs=1e-6)
    assert fit.predict(GRID) == pytest.approx(draws.mean(axis=0), abs=1e-5)


@pytest.mark.parametrize("way, sign", [("increasing", 1), ("decreasing", -1)])
def test_every_monotone_draw_goes_one_way(way, sign):
    fit = counts("1:2/20 2:15/20 3:17/20 4:3/20", q.Auto(way))
    assert (sign * np.diff(fit.draws(np.linspace(0, 5, 200))) >= -1e-6).all()


@pytest.mark.parametrize("model", [q.Auto("increasing"), q.Auto(floor=0.25)])
def test_leaning_toward_a_rise_still_covers_a_flat_curve(model):
    bands = (q.fit(*rows(lambda x: 0.6, 200, seed), model=model).band(GRID) for seed in range(40))
    assert np.mean([(band.lower <= 0.6) & (band.upper >= 0.6) for band in bands]) > 0.9


def test_a_guess_rate_does_not_force_a_rise():
    fit = counts("1:38/40 2:33/40 3:24/40 4:20/40", q.Auto(floor=0.5))
    assert fit.predict([1, 4]) == pytest.approx([0.93, 0.55], abs=0.05)


def test_rare_responses_are_resolved():
    x = np.arange(20.0, 45)
    truth = 0.0007 + 0.02 * np.exp((x - 44) / 4)
    fit = q.fit(x, np.random.default_rng(0).binomial(20_000, truth), 20_000)
    assert fit.predict(x) == pytest.approx(truth, rel=0.25)


def test_a_surface_follows_a_curved_edge():
    def disc(u, v):
        return np.where(np.hypot(u - 0.5, v - 0.5) < 0.3, 0.9, 0.1)

    fit = q.fit(*rows(disc, 3000, factors=2))
    (line,) = fit.contour(0.5).lines
    assert np.hypot(*(line - 0.5).T) == pytest.approx(0.3, abs=0.025)
    assert np.mean((fit.predict(SQUARE) - disc(*SQUARE.T)) ** 2) < 0.004


def test_a_surfaces_band_contour_and_slice_hold_the_truth():
    truth, held = plane(*SQUARE.T), []
    for seed in range(20):
        fit = q.fit(*rows(plane, 400, seed, factors=2))
        band, contour, found = fit.band(SQUARE), fit.contour(), fit.slice("x2", 0.3).threshold()
        assert fit.predict(np.vstack(contour.lines)) == pytest.approx(0.5, abs=0.01)
        assert fit.predict([found.estimate, 0.3]) == pytest.approx(0.5, abs=1e-3)
        middle = contour.region[contour.x1.searchsorted(0.5), contour.x2.searchsorted(0.5)]
        inside = np.mean((band.lower <= truth) & (truth <= band.upper))
        held.append([inside, middle, found.lower < 0.6 < found.upper])
    assert np.mean(held, axis=0).min() >= 0.85


def test_a_surface_on_a_grid_of_groups_with_a_floor_and_a_log_scale():
    dose, hours = np.meshgrid([0, 1, 10, 100], [1, 2, 3, 4])
    truth = (0.25 + 0.75 * dose * hours / (dose * hours + 25)).ravel()
    x, s = np.column_stack([dose.ravel(), hours.ravel()]), np.rint(100 * truth)
    fit = q.fit(x, s, 100, q.Auto(floor=0.25), log_x=[True, False])
    assert fit.predict(x) == pytest.approx(truth, abs=0.05) and fit.draws(x).min() >= 0.25


def test_pooling_many_points_keeps_the_surface():
    fit = q.fit(*rows(plane, 100_000, factors=2))
    assert fit.predict(SQUARE) == pytest.approx(plane(*SQUARE.T), abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_surface_follows_an_edge_with_a_trend_on_either_side(sign):
    def truth(u, v):
        return expit(sign * (2.5 * v - 3 + 2.5 * (u + 0.3 * v > 0.6)))

    fit = q.fit(*rows(truth, 3000, factors=2))
    assert np.mean((fit.predict(SQUARE) - truth(*SQUARE.T)) ** 2) < 0.0015
