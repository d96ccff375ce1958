import pytest

import iggp
from iggp.ilp.oracle import Oracle

HEARD = "sees_heard(Q, W) :- does_say(P, W), opponent(P, Q).\n"


@pytest.fixture(scope="module")
def poker(tmp_path_factory):
    with pytest.warns(match="no test example"):
        return iggp.generate("kuhn_poker", tmp_path_factory.mktemp("poker"), episodes=50, workers=1)


def test_the_true_rules_are_proved_and_a_part_of_them_is_refuted(poker):
    game, path = iggp.game("kuhn_poker"), poker.path("kuhn_poker", "sees", "test")
    right = iggp.score(iggp.parse_program(iggp.source("kuhn_poker").text), path, game=game)
    assert right.solved and right.verdict.outcome == "proved" and right.literals == right.true_literals
    part = iggp.score(iggp.parse_program(HEARD), path, game=game)
    assert part.sub_targets["sees_heard/2"].solved and not part.solved
    wrong = part.verdict.counterexample
    moves = dict(iggp.unflatten(atom).args for atom in wrong.state if atom.startswith("does"))
    assert wrong.positives == Oracle(iggp.game("kuhn_poker", "interpreter"), "sees").label(
        game.initial, moves
    )
    assert wrong.atom in wrong.positives


def test_a_predictor_of_percepts_is_asked_about_every_move():
    oracle = Oracle("kuhn_poker", "sees")

    def predict(batch):
        for example in range(len(batch)):
            atoms = list(map(iggp.unflatten, batch.backgrounds[example]))
            moves = dict(atom.args for atom in atoms if atom.name == "does")
            yield oracle.label([atom.args[0] for atom in atoms if atom.name == "true"], moves)

    assert oracle.compare_predictor(predict).outcome == "proved"
    blind = oracle.compare_predictor(
        lambda batch: [[a for a in row if "shown" not in a] for row in predict(batch)]
    )
    assert blind.counterexample.atom.startswith("sees_shown")


def test_an_assembled_game_keeps_its_percepts(poker):
    game, rules = iggp.game("kuhn_poker"), iggp.parse_program(iggp.source("kuhn_poker").text)
    programs = dict.fromkeys(["goal", "legal", "next", "terminal"], rules)
    with pytest.raises(iggp.InputError, match=r"needs programs for .*sees"):
        iggp.assemble(programs, poker, "kuhn_poker")
    learned = iggp.assemble(programs | {"sees": rules}, poker, "kuhn_poker").load()
    deal = {role: moves[0] for role, moves in game.legal(game.initial).items()}
    assert learned.chance == "random" and learned.percepts(learned.initial, deal) == game.percepts(
        game.initial, deal
    )


@pytest.mark.parametrize("system", ["popper", "aleph", "metagol", "ilasp"])
def test_each_system_gets_the_percepts_and_the_moves(poker, tmp_path, system):
    selection = iggp.Selection(targets=["sees"])
    folders = iggp.export(poker, system, tmp_path, selection=selection, splits=["train"], workers=1)
    assert [folder.name for folder in folders] == ["sees_heard", "sees_own", "sees_shown"]
    text = "".join(path.read_text() for path in folders[0].iterdir())
    assert "does_say(" in text and "sees_heard(" in text
    if system == "popper":
        rule = "sees_heard(E, Q, W) :- does_say(E, P, W), gdl_opponent(P, Q)."
        assert iggp.score(iggp.parse_program(rule), folders[0]).solved
