import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import constants
from scipy.special import softmax

from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.frames import kish_size
from rescca.ensemble.weights import normalise
from rescca.series.schemes import frame_weights
from rescca.settings.definitions import Weighting
from rescca.support.messages import InputError

ENERGIES = np.random.default_rng(0).normal(-5000, 1, 40)
KT = constants.R * 310 / 1000


@pytest.fixture
def weigh(tmp_path):
    def weigh(values, header="energy", **settings):
        np.savetxt(tmp_path / "e.csv", values, header=header, comments="")
        dihedrals = Dihedrals(np.zeros((len(values), 1)), ("A:SER:1:chi1",))
        return frame_weights(Weighting(file=(tmp_path / "e.csv",), **settings), dihedrals)

    return weigh


def test_inverse_energy_follows_its_formula(weigh):
    zero = ENERGIES.min() - ENERGIES.std()
    w = 1 / (ENERGIES - zero)
    result = weigh(ENERGIES, scheme="inverse-energy")
    np.testing.assert_allclose(result.probabilities, w**2 / (w @ w))
    assert json.loads(json.dumps(result.settings))["zero"] == zero
    assert (result.settings["column"], result.settings["matched_by"]) == ("energy", "order")


@pytest.mark.parametrize("seed", range(20))
def test_inverse_energy_ignores_the_zero_and_the_unit_of_energy(weigh, seed):
    rng = np.random.default_rng(seed)
    spread = 10 ** rng.uniform(-2, 4)
    energies = spread * rng.gamma(rng.uniform(1, 20), size=rng.integers(10, 300))
    expected = weigh(energies, scheme="inverse-energy").probabilities
    assert np.all(np.diff(expected[np.argsort(energies)]) < 0)
    # All negative, all positive, of both signs, and with the lowest at exactly 0.
    far = spread * 10 ** rng.uniform(2, 6)
    for constant in -far, far, -energies.mean(), -energies.min():
        for factor in 1, 4.184:
            moved = weigh(factor * (energies + constant), scheme="inverse-energy")
            np.testing.assert_allclose(moved.probabilities, expected, rtol=1e-8)


def test_a_unit_that_replaces_an_unknown_one_is_reported(weigh):
    result = weigh(ENERGIES, "E (eV)", scheme="boltzmann", unit="kT")
    assert "read as kT, not as eV" in result.warnings[0]


def test_the_literal_rule(weigh):
    result = weigh([1, 2], scheme="inverse-energy", zero=0)
    assert (result.probabilities.tolist(), result.warnings) == ([0.8, 0.2], ())
    assert "highest energies" in weigh([-1, -2], scheme="inverse-energy", zero=0).warnings[0]


@pytest.mark.parametrize(("scheme", "sign"), [("boltzmann", -1), ("bias", 1)])
def test_every_unit_gives_the_same_factors(weigh, scheme, sign):
    settings = {"scheme": scheme, "temperature": 310}
    for result in (
        weigh(ENERGIES * KT, "E (kJ/mol)", **settings),
        weigh(ENERGIES * KT / constants.calorie, "E [kcal mol-1]", **settings),
        weigh(ENERGIES * KT / constants.calorie, unit="kcal/mol", **settings),
        weigh(ENERGIES, scheme=scheme, unit="kT"),
    ):
        np.testing.assert_allclose(result.probabilities, softmax(sign * ENERGIES))
        assert not result.warnings


def test_an_assumed_unit_is_reported(weigh):
    plumed = weigh(ENERGIES, "#! FIELDS opes.bias", scheme="bias", temperature=310)
    np.testing.assert_allclose(plumed.probabilities, softmax(ENERGIES / KT))
    assert "read as kJ/mol" in plumed.warnings[0]
    rosetta = weigh(ENERGIES, scheme="boltzmann", temperature=310, unit="REU")
    assert "taken as kcal/mol" in rosetta.warnings[0]


def test_given_and_constant_columns(weigh):
    assert weigh([1, 0, 3], scheme="given").probabilities.tolist() == [0.25, 0, 0.75]
    flat = weigh([7, 7], scheme="inverse-energy")
    assert flat.probabilities.tolist() == [0.5, 0.5] and "uniform" in flat.warnings[0]


def test_sampled_energies_need_no_file():
    dihedrals = Dihedrals(np.zeros((40, 1)), ("A:SER:1:chi1",), energies=ENERGIES)
    settings = Weighting(scheme="boltzmann")
    result = frame_weights(settings, dihedrals)
    np.testing.assert_allclose(result.probabilities, softmax(-ENERGIES))
    flat = frame_weights(replace(settings, scheme="uniform"), dihedrals)
    assert kish_size(flat.probabilities) == pytest.approx(40)


@pytest.mark.parametrize(
    ("header", "settings", "message"),
    [
        ("E", {"scheme": "boltzmann", "temperature": 300}, "states no unit"),
        ("E (eV)", {"scheme": "boltzmann", "temperature": 300}, "unit is 'eV'"),
        ("E (kJ/mol)", {"scheme": "bias"}, "need a temperature"),
        ("E (kJ/mol)", {"scheme": "bias", "unit": "kcal/mol"}, "is in kJ/mol"),
        ("E (kJ/mol)", {"scheme": "boltzmann", "temperature": 0.01}, "size of 1.0 of 40"),
        ("E", {"scheme": "inverse-energy", "zero": -5000}, "within the energies"),
        ("E", {"scheme": "given"}, "conformation 0"),
    ],
)
def test_faults_name_the_file(weigh, header, settings, message):
    with pytest.raises(InputError, match="e.csv.*" + message):
        weigh(ENERGIES, header, **settings)


@pytest.mark.parametrize(
    ("header", "wrong", "advice", "change"),
    [
        ("E", {}, "set `weights.unit`", {"unit": "kJ/mol"}),
        ("E (kJ/mol)", {"unit": "kcal/mol"}, "Remove `weights.unit`", {"unit": None}),
        ("E (kJ/mol)", {"temperature": None}, "Set `weights.temperature`", {"temperature": 310}),
    ],
)
def test_a_proposed_setting_gives_the_factors(weigh, header, wrong, advice, change):
    settings = {"scheme": "boltzmann", "temperature": 310} | wrong
    with pytest.raises(InputError, match=advice):
        weigh(ENERGIES * KT, header, **settings)
    result = weigh(ENERGIES * KT, header, **settings | change)
    np.testing.assert_allclose(result.probabilities, softmax(-ENERGIES))


def test_a_column_in_kt_takes_no_temperature_and_no_other_unit(weigh):
    with pytest.raises(InputError, match=r"no effect.\nRemove it.$"):
        weigh(ENERGIES, "E (kT)", scheme="boltzmann", temperature=310)
    result = weigh(ENERGIES, "E (kT)", scheme="boltzmann")
    np.testing.assert_allclose(result.probabilities, softmax(-ENERGIES))


def test_a_zero_below_the_energies_as_a_refusal_proposes(weigh):
    with pytest.raises(InputError, match="Set it below the lowest energy"):
        weigh([1, 3], scheme="inverse-energy", zero=2)
    result = weigh([1, 3], scheme="inverse-energy", zero=-1)
    assert result.probabilities.tolist() == [0.8, 0.2]


BIASED = {"scheme": "bias", "unit": "kT"}


@pytest.mark.parametrize("wall", ["upper", "lower", "restr", "uwall"])
def test_a_wall_is_never_taken_for_the_bias(weigh, wall):
    values = np.c_[ENERGIES, ENERGIES[::-1]]
    header = f"#! FIELDS opes.bias {wall}.bias"
    with pytest.raises(InputError, match=r"(?s)Set `column`.*opes.bias.*not a wall"):
        weigh(values, header, **BIASED)
    chosen = weigh(values, header, column="opes.bias", **BIASED)
    corrected = weigh(values, f"#! FIELDS metad.rbias {wall}.bias", **BIASED)
    for result in chosen, corrected:
        np.testing.assert_allclose(result.probabilities, softmax(ENERGIES))
    assert not chosen.warnings and f"but not {wall}.bias" in corrected.warnings[0]


def test_a_bias_that_grows_needs_its_correction(weigh):
    static = np.random.default_rng(0).normal(size=1000)
    growing = static + 3 * np.log1p(np.arange(1000) / 100)
    both, header = np.c_[growing, static], "#! FIELDS metad.bias metad.rbias"
    with pytest.raises(InputError, match=r"(?s)metad.bias grows.*CALC_RCT"):
        weigh(both, header, column="metad.bias", **BIASED)
    for sound in weigh(both, header, **BIASED), weigh(static, "#! FIELDS metad.bias", **BIASED):
        np.testing.assert_allclose(sound.probabilities, softmax(static))
        assert not sound.warnings
    with pytest.raises(InputError, match=r"(?s)Kish.*CALC_RCT"):
        weigh(100 * static, "#! FIELDS metad.bias", **BIASED)


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([1, 1], "2 probabilities for 3"),
        ([[1, 1, 1]], "shape"),
        ([1, np.nan, 1], "is nan"),
        ([0, 0, 0], "every"),
        ("abc", "not numbers"),
    ],
)
def test_unusable_probabilities(p, message):
    with pytest.raises(InputError, match=message):
        normalise(p, 3)


@pytest.mark.parametrize(("frames", "enough"), [(1000, 10), (50, 5), (10, 1)])
def test_weights_collapse_below_both_ten_and_a_tenth(frames, enough):
    p = normalise((np.arange(frames) < enough) * 1e308, frames)
    assert (p.sum(), kish_size(p)) == pytest.approx((1, enough))
    with pytest.raises(InputError):
        normalise(np.arange(frames) < enough - 1, frames)
