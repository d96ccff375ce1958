from .comparison import Comparer as Comparer
from .examples.candidates import Aim as Aim
from .examples.candidates import Candidates as Candidates
from .examples.candidates import with_step_kinds as with_step_kinds
from .examples.finding import find_examples as find_examples
from .examples.pairs import PairValues as PairValues
from .mutants import deletions as deletions
