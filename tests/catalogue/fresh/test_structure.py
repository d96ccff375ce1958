import gdl
from iggp.catalogue.fresh.structure import Structure, measure, measured_level

RULES = """
(role r) (init (lit a)) (legal r go) (goal r 0) (one_more n0 n1) (link a b)
(<= (near ?x ?y) (link ?x ?y))
(<= (near ?x ?z) (link ?x ?y) (near ?y ?z))
(<= (next (lit ?x)) (true (lit ?x)))
(<= (dark ?y) (near ?x ?y) (not (true (lit ?y))))
(<= (count ?x n0) (dark ?x))
(<= (count ?y ?n) (count ?x ?m) (link ?x ?y) (one_more ?m ?n))
(<= terminal (not (count b n1)))
"""


def test_structure_leaves_out_static_helpers():
    rules = gdl.Rulebook(RULES).rules
    assert measure(rules) == Structure(literals=8, depth=2, negation=2, recursive=1, counting=1)
    assert measure(rules, [gdl.NEXT]) == Structure(literals=1, depth=0, negation=0, recursive=0, counting=0)
    assert measured_level(rules) == 3
