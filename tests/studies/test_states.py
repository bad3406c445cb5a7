"""States against planted truth."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import rescca
from benchmarks import state_cases as cases
from benchmarks.state_cases import agreement
from benchmarks.synthetic import copying, hopping, in_wells, table
from rescca import Dihedrals, InputError
from rescca.report.figures.states import draw_landscape, draw_states
from rescca.studies.states.study import find_states
from rescca.support.archive import restore, store

FRAMES = 2000


def rng():
    return np.random.default_rng(0)


def analysed(dihedrals, probabilities=None, shifts=2):
    return rescca.analyze(dihedrals, probabilities, shifts=shifts)


def following(truth, generator, members=4):
    return [in_wells(copying(truth, 0.9, generator), generator) for _ in range(members)]


@pytest.fixture(scope="module")
def planted():
    dihedrals, truth = cases.hidden_states(3, rng(), 3000, dwell=30, others=(2, 1))
    result = analysed(dihedrals)
    return result, find_states(result), truth


def test_hidden_states_are_found_beside_slower_lone_residues(planted):
    _, found, truth = planted
    shares, changes = (
        np.sort(np.bincount(truth))[::-1] / len(truth),
        np.count_nonzero(np.diff(truth)),
    )
    assert agreement(found.frames.state, truth) > 0.95
    assert np.allclose(found.table.population, shares, atol=0.02)
    assert ((found.table.population_low < shares) & (shares < found.table.population_high)).all()
    assert len(found.transitions) == found.counts.sum().sum() == pytest.approx(changes, rel=0.25)
    assert np.allclose(found.table.lifetime, 30 / (1 - shares), rtol=0.5)
    assert found.frames.state[found.table.representative].tolist() == [1, 2, 3]
    assert found.residues.set_index("residue").share[8:].sum() < 0.02
    assert found.changes.order.isna().all()
    assert not found.table.few_transitions.any() and not found.warnings


def test_stored_states_place_the_frames_of_another_ensemble(planted, tmp_path):
    result, found, _ = planted
    store(found, tmp_path / "states")
    late = restore(tmp_path / "states").assign(result.dihedrals.cut(slice(2000, None)))
    assert np.mean(late == found.frames.state[2000:]) > 0.98
    with pytest.raises(InputError, match="the states need A:SER:"):
        found.assign(result.dihedrals.cut(residues=[1, 2]))


def test_a_count_is_obeyed_or_refused(planted):
    assert len(find_states(planted[0], 2).table) == 2
    for count in (0, 9, 2.5, "3", True):
        with pytest.raises(InputError, match="Ask for 1 to 8"):
            find_states(planted[0], count)


def test_a_result_that_cannot_give_states_is_refused(planted):
    short = planted[0].dihedrals.cut(slice(60), residues=[1, 2])
    with pytest.raises(InputError, match="Leave out `shifts: 0`"):
        find_states(analysed(short, shifts=0))
    with pytest.raises(InputError, match="need 50 frames"):
        find_states(analysed(short.cut(slice(20))))
    with pytest.raises(InputError, match="no residue of the site"):
        find_states(planted[0], around=["A:GLY:99"])


def test_residues_that_jump_alone_make_one_state():
    result = analysed(cases.lone_jumps(rng(), FRAMES, others=0)[0])
    found = find_states(result)
    assert found.table[["population_low", "population_high"]].values.tolist() == [[1, 1]]
    assert found.changes.empty and found.transitions.empty
    draw_landscape(Figure().subplots(), found)
    with pytest.raises(InputError, match="only 1 state"):
        find_states(result, 2)


def test_a_shared_gaussian_motion_is_one_state_even_without_q_values():
    found = find_states(analysed(cases.gaussian(rng(), FRAMES, others=0)[0]))
    assert len(found.table) == 1 and found.frames.mode_1.std() > 2
    assert found.warnings[0].startswith("Q-values withheld")


def test_one_concerted_transition_is_shown_as_too_few_to_test():
    dihedrals, truth = cases.rare_switch(1, rng(), FRAMES, others=(2, 0))
    found = find_states(analysed(dihedrals))
    (seen,) = found.transitions.itertuples()
    assert seen.few_transitions and abs(seen.frame - truth.argmax()) <= 3
    assert set(found.changes.residue) == {f"A:SER:{number}" for number in (1, 2, 3, 4)}
    assert found.table.few_transitions.all()
    assert f"at frame {seen.frame:,} of replica 1" in found.warnings[0]

    course, landscape = Figure().subplots(2)
    draw_states(course, found)
    draw_landscape(landscape, found)
    assert np.array_equal(course.images[0].get_array()[0], found.frames.state)
    assert course.lines[0].get_xdata().tolist() == [seen.frame]
    assert [text.get_text() for text in landscape.texts] == ["1", "2"]


def test_the_order_of_switching_is_recovered():
    changes = find_states(analysed(cases.in_sequence([0, 0, 4, 8], rng(), 6000, 0)[0])).changes
    for _, own in changes.sort_values("residue").groupby("source"):
        assert own.order.tolist() == [1, 1, 2, 3]
        assert np.allclose(np.diff(own.lag), [0, 4, 4], atol=1)
    assert {"Ser 3 χ1 goes from minus to plus", "Ser 3 χ1 goes from plus to minus"} < {
        *changes.text
    }


def test_weights_set_the_populations_and_a_join_is_no_transition():
    generator = rng()
    truth = hopping(FRAMES, 20, generator, [0.7, 0.3, 0])
    truth[900:1100] = np.arange(200) >= 100
    weights = np.where(truth, 5.0, 1.0) * (np.arange(FRAMES) >= 200)
    found = find_states(analysed(table(following(truth, generator), [1000, 1000]), weights))
    assert np.mean(found.frames.state == 2 - truth) > 0.98
    assert found.table.population[0] == pytest.approx(np.average(truth, weights=weights), abs=0.01)
    assert found.frames.loc[1000, ["replica", "frame"]].tolist() == [2, 0]
    assert (found.transitions.frame > np.where(found.transitions.replica == 1, 200, 0)).all()
    assert "not the lifetimes" in found.warnings[0]


def test_frames_out_of_order_have_lifetimes_only_with_their_times():
    generator = rng()
    truth, order = hopping(FRAMES, 20, generator, [0.7, 0.3, 0]), generator.permutation(FRAMES)
    shuffled = table([own[order] for own in following(truth, generator)])
    plain = find_states(analysed(shuffled))
    assert agreement(plain.frames.state, truth[order]) > 0.98
    assert not plain.timed and plain.table.lifetime.isna().all() and plain.transitions.empty
    result = analysed(stamped := replace(shuffled, times=order))
    found = find_states(result)
    assert np.array_equal(found.frames.step, order) and (found.table.lifetime > 15).all()
    sampled = replace(result, dihedrals=replace(stamped, energies=np.zeros(FRAMES)))
    assert not find_states(sampled).timed


def test_a_site_has_only_its_own_states():
    generator = rng()
    first, second = (hopping(FRAMES, 10, generator, [0.5, 0.5, 0]) for _ in range(2))
    result = analysed(table(following(first, generator, 3) + following(second, generator, 3)))
    assert agreement(find_states(result).frames.state, 2 * first + second) > 0.95
    assert agreement(find_states(result, around=["A:SER:5"]).frames.state, second) > 0.95


def test_a_ligand_that_leaves_and_a_residue_that_shifts_are_put_in_words():
    generator = rng()
    gone = hopping(FRAMES, 20, generator, [0.7, 0.3, 0])
    place = generator.normal(size=(FRAMES, 3)) * np.where(gone, 15, 0.5)[:, None]
    position = generator.normal(0, 0.3, (FRAMES, 3)) + np.outer(gone, [3, 0, 0])
    columns = ["A:TRP:1:chi1", *(f"A:GLY:2:{x}" for x in "xyz"), *(f"A:BEN:3:l{x}" for x in "xyz")]
    values = np.column_stack([in_wells(2 - gone, generator), position, place])
    found = find_states(analysed(Dihedrals(values, columns)))
    assert agreement(found.frames.state, gone) > 0.98
    assert set(found.changes.text[found.changes.source == 1]) == {
        "Trp 1 χ1 goes from trans to plus",
        "Gly 2 moves by 3.0 Å",
        "BEN 3 leaves its place",
    }


def test_another_ensemble_is_superposed_before_it_is_assigned():
    generator = rng()
    truth, xyz = hopping(600, 10, generator, [0.6, 0.4, 0]), generator.normal(0, 8, (12, 3))
    xyz = xyz + generator.normal(0, 0.2, (600, 12, 3))
    xyz[:, :3, 0] += 3 * truth[:, None]
    columns = [f"{'AB'[i > 5]}:GLY:{i}:{axis}" for i in range(12) for axis in "xyz"]
    found = find_states(analysed(Dihedrals(xyz.reshape(600, -1), columns)))
    turned = Dihedrals((xyz[:, :, [1, 2, 0]] + 20).reshape(600, -1), columns)
    assert agreement(found.assign(turned), truth) > 0.98
    assert found.changes.text[0].startswith("Gly A:")
