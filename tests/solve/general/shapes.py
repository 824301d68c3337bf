"""General programs built by hand, each with a judge that does not look at the matrix."""

import itertools
import math

import numpy as np
from scipy.sparse import block_array, csr_array, eye_array

from logicover.model.program import Nearest, Program


def general(A, nu, cost, helpers=0, *, lower=None, upper=None, continuous=None, **more):
    A = csr_array(A, dtype=float)
    A.sum_duplicates()
    width = A.shape[1]
    lower = np.zeros(width) if lower is None else lower
    upper = np.ones(width) if upper is None else upper
    continuous = np.zeros(width, bool) if continuous is None else continuous
    nu, cost = np.asarray(nu, float), np.asarray(cost, float)
    return Program(A, nu, cost, lower, upper, helpers, continuous=continuous, **more)


def linear(A, nu, cost):
    """Rows on the candidates alone, loosened as the language asks."""
    A, nu, cost = csr_array(A, dtype=float), np.asarray(nu, float), np.asarray(cost, float)
    nu = nu - 1e-9 * np.maximum(1, abs(nu))
    return general(A, nu, cost), lambda chosen: math.fsum(cost[chosen]) if (A @ chosen >= nu).all() else None


def _gates(hits, last_row):
    hits = csr_array(hits, dtype=float)
    return block_array([[block_array([[hits, -eye_array(hits.shape[0])]])], [csr_array(last_row[None])]])


def most_covered(hits, profit, weight, budget):
    height, width = hits.shape
    A = _gates(hits, np.append(-weight, np.zeros(height)))
    program = general(A, np.append(np.zeros(height), -budget), np.append(np.zeros(width), -profit), height)
    return program, lambda chosen: -profit[hits @ (chosen * 1.0) > 0].sum() if weight @ chosen <= budget else None


def partial_cover(hits, profit, weight, goal):
    height, width = hits.shape
    A = _gates(hits, np.append(np.zeros(width), profit))
    program = general(A, np.append(np.zeros(height), goal), np.append(weight, np.zeros(height)), height)
    return program, lambda chosen: weight[chosen].sum() if profit[hits @ (chosen * 1.0) > 0].sum() >= goal else None


def medians(distance, opening, most):
    """An infinite distance is no option."""
    height, width = distance.shape
    terms, picks = np.nonzero(np.isfinite(distance))
    count = len(terms)
    options, ones = np.arange(count), np.ones(count)
    picked = csr_array((ones, (options, picks)), (count, width))
    summed = csr_array((ones, (terms, options)), (height, count))
    each = eye_array(height)
    budget = csr_array(-np.ones((1, width)))
    A = block_array(
        [[picked, -eye_array(count), None], [None, summed, each], [None, -summed, -each], [budget, None, None]]
    )
    nu = np.concatenate([np.zeros(count), np.ones(height), -np.ones(height), [-most]])
    end = width + count
    columns = np.arange(end + height)
    nearest = Nearest(terms, picks, slice(width, end), slice(end, end + height), slice(0, count + 2 * height))
    cost = np.concatenate([opening, distance[terms, picks], np.zeros(height)])
    program = general(
        A, nu, cost, count + height, upper=(columns < end) * 1.0, continuous=columns >= width, nearest=(nearest,)
    )

    def judge(chosen):
        total = opening[chosen].sum() + distance[:, chosen].min(axis=1, initial=np.inf).sum()
        return total if chosen.sum() <= most and total < np.inf else None

    return program, judge


def optimum(program, judge):
    """By trying every choice within the bounds; ∞ if none holds."""
    count = program.candidates
    ranges = [{bool(low), bool(high)} for low, high in zip(program.lower[:count], program.upper[:count], strict=True)]
    costs = (judge(np.array(choice, bool)) for choice in itertools.product(*ranges))
    return min((cost for cost in costs if cost is not None), default=math.inf)
