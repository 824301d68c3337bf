"""Compares the facility and reserve examples with enumeration or a model built without logicover."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import cdist

import logicover as lc

EXAMPLES = Path(__file__).parents[2] / "examples"


def columns(name):
    with (EXAMPLES / "data" / name).open(encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    cells = zip(header, np.array(rows).T, strict=True)
    return {name: texts.astype(int) if texts[0].isdigit() else texts for name, texts in cells}


def places(table):
    return np.column_stack([table["x"], table["y"]])


def every_subset(size):
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(bool)


TOWNS, SITES = columns("region/towns.csv"), columns("region/sites.csv")
KM = cdist(places(TOWNS), places(SITES))
PLANS = every_subset(KM.shape[1])
TRIPS = np.where(PLANS[:, None, :], KM, np.inf).min(axis=2)
RENTS, SIZES = PLANS @ SITES["rent"], PLANS.sum(axis=1)


def facility(name, **params):
    return lc.load(EXAMPLES / f"facility/{name}.lc").solve(EXAMPLES / "data/region", params)


def number_of(names, table):
    """A subset's place in `every_subset`."""
    return sum(1 << list(table["name"]).index(name) for name in names)


def assert_best(result, table, allowed, *objectives):
    """Each objective is to be minimised, and is given for every subset."""
    best = min(zip(*(values[allowed] for values in objectives), strict=True))
    (members,) = result.selected.values()
    chosen = number_of(members, table)
    assert result.status == "optimal" and allowed[chosen]
    assert [values[chosen] for values in objectives] == pytest.approx(best)
    assert result.objectives == result.bounds == pytest.approx(np.abs(best))


def test_cover():
    assert_best(facility("cover"), SITES, TRIPS.max(axis=1) <= 35, RENTS)


@pytest.mark.parametrize("k", [3, 12])
def test_most_people(k):
    assert_best(facility("most_people", k=k), SITES, k >= SIZES, -((TRIPS <= 25) @ TOWNS["people"]), RENTS)


def test_p_center():
    assert_best(facility("p_center"), SITES, SIZES <= 3, TRIPS.max(axis=1))


def test_p_median():
    result = facility("p_median")
    assert_best(result, SITES, SIZES <= 3, TRIPS @ TOWNS["people"])
    assert result.values["longest_trip"] == pytest.approx(TRIPS[number_of(result.selected["Open"], SITES)].max())


def test_capacities():
    """The model has a variable for each site, then one for each town and site."""
    (towns, sites), near = KM.shape, KM <= 45
    assigned = np.hstack([np.zeros((towns, sites)), np.kron(np.eye(towns), np.ones(sites))])
    load = np.hstack([-np.diag(SITES["capacity"]), np.kron(TOWNS["people"], np.eye(sites))])
    cost = np.append(SITES["rent"], np.zeros(near.size))
    rules = [LinearConstraint(assigned, 1, 1), LinearConstraint(load, ub=0)]
    best = milp(cost, constraints=rules, integrality=1, bounds=Bounds(0, np.append(np.ones(sites), near)))
    result = facility("capacities")
    assert (result.status, result.objective) == ("optimal", round(best.fun))
    served = np.array([np.isin(TOWNS["name"], result.selected["Served"].get(site, [])) for site in SITES["name"]]).T
    room = SITES["capacity"] * np.isin(SITES["name"], result.selected["Open"])
    assert (served.sum(axis=1) == 1).all() and near[served].all() and (TOWNS["people"] @ served <= room).all()


def test_reserve():
    parcels, habitat = columns("reserve/parcels.csv"), columns("reserve/habitat.csv")
    hectares = (parcels["name"][:, None] == habitat["parcel"]) * habitat["hectares"]
    hectares = hectares @ (habitat["species"][:, None] == np.unique(habitat["species"]))
    plans, adjacent = every_subset(16), cdist(places(parcels), places(parcels), "cityblock") == 1
    allowed = (
        (plans @ hectares >= 0.3 * hectares.sum(axis=0) - 1e-9).all(axis=1)
        & plans[:, parcels["use"] == "park"].all(axis=1)
        & ~plans[:, parcels["use"] == "town"].any(axis=1)
        & (plans <= plans @ adjacent).all(axis=1)
    )
    result = lc.load(EXAMPLES / "reserve.lc").solve(EXAMPLES / "data/reserve")
    assert_best(result, parcels, allowed, plans @ parcels["price"])


def test_each_alternative_is_the_best_that_differs_enough():
    spec = lc.load(EXAMPLES / "facility/cover.lc")
    result = spec.solve(EXAMPLES / "data/region", alternatives=3, differ=3)
    allowed = TRIPS.max(axis=1) <= 35
    assert len(result.alternatives) == 3
    for alternative in result.alternatives:
        chosen = number_of(alternative["selected"]["Open"], SITES)
        assert allowed[chosen] and alternative["objective"] == RENTS[chosen] == RENTS[allowed].min()
        allowed &= (PLANS[chosen] != PLANS).sum(axis=1) >= 3
    members = list(itertools.chain.from_iterable(each["selected"]["Open"] for each in result.alternatives))
    assert {each["id"]: each["count"] for each in result.frequency["Open"]} == {m: members.count(m) for m in members}
