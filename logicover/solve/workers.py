"""The workers that `auto` gives a model. Offers are accepted in this order."""

from logicover.solve.cover.worker import COVER
from logicover.solve.exact.mip import MIP
from logicover.solve.heuristics.annealing import ANNEALING
from logicover.solve.heuristics.greedy import GREEDY
from logicover.solve.heuristics.guided import GUIDED
from logicover.solve.heuristics.lns import LNS
from logicover.solve.relaxations.lagrangian import RELAXATION

WORKERS = (MIP, GREEDY, ANNEALING, RELAXATION, COVER, GUIDED, LNS)
