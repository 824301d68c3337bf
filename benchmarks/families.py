"""Ten jobs of unlike kinds, each a spec with seeded data, for `rules.py`.

They are held out: they show how the solver does on specs that it was not tuned on, so do not tune on them.
Every job is feasible, and its weights are whole, so that CP-SAT gets the same program as the others.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


class Job(NamedTuple):
    spec: str
    data: dict  # an array or a sparse matrix for each name

    @property
    def maximised(self):
        return "\nmaximize " in self.spec


def relation(lists, width):
    """A 0/1 matrix with a row for each list of distinct columns."""
    starts = np.cumsum([0, *map(len, lists)])
    matrix = csr_array((np.ones(starts[-1]), np.concatenate(lists), starts), shape=(len(lists), width))
    return matrix.sorted_indices()


def towns(rng, count, clusters):
    """Points in a square of side 1,000: half are spread evenly, and half lie in clusters."""
    centres = rng.uniform(100, 900, (clusters, 2))
    clustered = centres[rng.integers(clusters, size=count // 2)] + rng.normal(0, 45, (count // 2, 2))
    return rng.permutation(np.vstack([clustered, rng.uniform(0, 1000, (count - count // 2, 2))]))


def popularity(count, power):
    weights = np.arange(10, count + 10) ** -float(power)
    return weights / weights.sum()


AUCTION = """
set Bids, Lots
data wants[Bids, Lots]
data price[Bids]
data bidder[Bids]
choose Won ⊆ Bids
require sold_once: ∀ l ∈ Lots: count(b ∈ Won: wants[b, l]) ≤ 1
require one_each: ∀ p ∈ values(b ∈ Bids: bidder[b]): count(b ∈ Won: bidder[b] = p) ≤ 1
maximize sum(b ∈ Won: price[b])
"""


def auction(bidders=2000, bids_each=4, lots=1500):
    """A combinatorial auction. A bidder's bundles overlap, and at most one of them wins."""
    rng = np.random.default_rng(101)
    worth, liked = rng.integers(20, 200, lots), popularity(lots, 0.3)
    interests = [rng.choice(lots, 12, replace=False, p=liked) for _ in range(bidders)]
    bundles = [rng.choice(each, rng.integers(3, 9), replace=False) for each in interests for _ in range(bids_each)]
    wants = relation(bundles, lots)
    price = np.round(wants @ worth * wants.sum(axis=1) ** 0.2 * rng.uniform(0.8, 1.2, len(bundles)))
    return Job(AUCTION, {"wants": wants, "price": price, "bidder": np.repeat(np.arange(bidders), bids_each)})


CHANNELS = """
set Masts
data needs[Masts]
data noise[Masts, Masts] default 0
let Channels = 1..12
choose On[f ∈ Channels] ⊆ Masts
require served: ∀ m ∈ Masts: count(f ∈ Channels: m ∈ On[f]) = needs[m]
require guard_band: ∀ m ∈ Masts, f ∈ 1..11: ¬(m ∈ On[f] ∧ m ∈ On[f + 1])
minimize sum(f ∈ Channels, a ∈ On[f], b ∈ On[f] where noise[a, b] > 0: noise[a, b])
"""


def channels(masts=350, reach=110):
    """Frequency assignment with the least interference between masts that share a channel."""
    rng = np.random.default_rng(102)
    places = towns(rng, masts, 12)
    a, b = KDTree(places).query_pairs(reach, output_type="ndarray").T
    closeness = 1 - np.linalg.norm(places[a] - places[b], axis=1) / reach
    noise = csr_array((np.ceil(60 * closeness**2 * rng.uniform(0.5, 1.5, len(a))), (a, b)), shape=(masts, masts))
    return Job(CHANNELS, {"needs": rng.choice([1, 2, 3], masts, p=[0.5, 0.35, 0.15]), "noise": noise})


DISTRICTS = """
set Crews, Streets
data minutes[Crews, Streets] default 0
choose Round[c ∈ Crews] ⊆ {s ∈ Streets: minutes[c, s] > 0}
require swept: ∀ s ∈ Streets: count(c ∈ Crews: s ∈ Round[c]) = 1
minimize max(c ∈ Crews: sum(s ∈ Round[c]: minutes[c, s]))
"""


def districts(crews=150, streets=3000, options=10):
    """Each street goes to one of its nearest crews, and the longest round, travel included, is to be short."""
    rng = np.random.default_rng(103)
    bases, places = np.split(towns(rng, crews + streets, 15), [crews])
    travel, crew = KDTree(bases).query(places, options)
    minutes = np.round(rng.integers(40, 400, (streets, 1)) + travel)
    street = np.repeat(np.arange(streets), options)
    return Job(DISTRICTS, {"minutes": csr_array((minutes.ravel(), (crew.ravel(), street)), shape=(crews, streets))})


FREIGHT = """
set Trucks, Loads
data payload[Trucks]
data room[Trucks]
data hire[Trucks]
data weight[Loads]
data volume[Loads]
data fee[Loads]
data food[Loads]
data toxic[Loads]
choose Hired ⊆ Trucks
choose Cargo[t ∈ Trucks] ⊆ Loads
require once: ∀ l ∈ Loads: count(t ∈ Trucks: l ∈ Cargo[t]) ≤ 1
require light: ∀ t ∈ Trucks: sum(l ∈ Cargo[t]: weight[l]) ≤ payload[t] * (t ∈ Hired)
require fits: ∀ t ∈ Trucks: sum(l ∈ Cargo[t]: volume[l]) ≤ room[t]
require safe: ∀ t ∈ Trucks: (∃ l ∈ Cargo[t]: toxic[l]) → count(l ∈ Cargo[t]: food[l]) = 0
require filled: ∀ t ∈ Trucks: t ∈ Hired → 10 * sum(l ∈ Cargo[t]: volume[l]) ≥ 7 * room[t]
maximize sum(t ∈ Trucks, l ∈ Cargo[t]: fee[l]) - sum(t ∈ Hired: hire[t])
"""


def freight(trucks=40, loads=700):
    """Many knapsacks of two dimensions, with loads that may be declined and rules that hold under a condition."""
    rng = np.random.default_rng(104)
    weight, volume = rng.integers(100, 2500, loads), rng.integers(10, 120, loads)
    payload = rng.integers(6000, 18000, trucks)
    room = np.round(payload / 20 * rng.uniform(0.8, 1.2, trucks))
    kind = rng.choice(3, loads, p=[0.4, 0.3, 0.3])
    data = {
        "payload": payload,
        "room": room,
        "hire": np.round((payload / 10 + 2 * room) * rng.uniform(0.5, 1.1, trucks)),
        "weight": weight,
        "volume": volume,
        "fee": np.round((weight / 10 + 2 * volume) * rng.uniform(0.9, 1.3, loads)),
        "food": (kind == 0).astype(int),
        "toxic": (kind == 1).astype(int),
    }
    return Job(FREIGHT, data)


TWO_LEVELS = """
set Hubs, Lockers, Homes
data build[Hubs]
data rent[Lockers]
data haul[Hubs, Lockers]
data walk[Homes, Lockers] default 0
choose Built ⊆ Hubs
choose Open ⊆ Lockers
choose Feeds[h ∈ Hubs] ⊆ Lockers
require near: ∀ x ∈ Homes: ∃ l ∈ Open: walk[x, l] > 0
require fed: ∀ l ∈ Open: ∃ h ∈ Built: l ∈ Feeds[h]
require vans: ∀ h ∈ Hubs: |Feeds[h]| ≤ 12
let premises = sum(h ∈ Built: build[h]) + sum(l ∈ Open: rent[l])
let hauling = sum(h ∈ Hubs, l ∈ Feeds[h]: haul[h, l])
minimize premises + hauling + sum(x ∈ Homes: min(l ∈ Open where walk[x, l] > 0: walk[x, l]))
"""


def two_levels(hubs=40, lockers=500, homes=2500, options=20):
    """Facility location on two levels: homes use the nearest parcel locker, and each locker is fed from a hub."""
    rng = np.random.default_rng(105)
    hub_at, locker_at, home_at = np.split(towns(rng, hubs + lockers + homes, 20), [hubs, hubs + lockers])
    length, locker = KDTree(locker_at).query(home_at, options)
    walk = np.ceil(length * rng.integers(1, 4, (homes, 1))).ravel()
    data = {
        "build": rng.integers(4000, 7000, hubs),
        "rent": rng.integers(400, 700, lockers),
        "haul": np.ceil(3 * cdist(hub_at, locker_at)),
        "walk": csr_array((walk, (np.repeat(np.arange(homes), options), locker.ravel())), shape=(homes, lockers)),
    }
    return Job(TWO_LEVELS, data)


PANEL = """
set People, Groups
data belongs[People, Groups]
data quota[Groups]
data household[People]
choose Panel ⊆ People
require size: |Panel| = 400
require unrelated: ∀ a, b ∈ Panel where a ≠ b: household[a] ≠ household[b]
minimize sum(g ∈ Groups: abs(count(p ∈ Panel: belongs[p, g]) - quota[g]))
"""


def panel(people=4000, levels=(2, 6, 5, 12, 4, 3, 7, 4)):
    """A panel of volunteers, who are a biased pool, that matches a census on each pair of attributes."""
    rng = np.random.default_rng(106)
    census = [rng.dirichlet(np.full(count, 6)) for count in levels]
    traits = [rng.choice(len(shares), people, p=rng.dirichlet(25 * shares + 1)) for shares in census]
    groups, quota = [], []
    for a, b in zip(*np.triu_indices(len(levels), 1), strict=True):
        groups.append(len(quota) + traits[a] * levels[b] + traits[b])
        quota.extend(np.round(400 * np.outer(census[a], census[b])).ravel())
    belongs = relation(np.transpose(groups), len(quota))
    return Job(PANEL, {"belongs": belongs, "quota": np.array(quota), "household": rng.integers(3000, size=people)})


SCRIPT = """
set Sentences, Sounds
data has[Sentences, Sounds]
data seconds[Sentences]
data worth[Sounds]
data enough[Sounds]
choose Read ⊆ Sentences
require studio: sum(s ∈ Read: seconds[s]) ≤ 3600
maximize sum(u ∈ Sounds: worth[u] * min(enough[u], count(s ∈ Read: has[s, u])))
"""


def script(sentences=12_000, sounds=6000):
    """Saturated coverage: an hour of sentences to record, where a sound counts only until it has enough takes."""
    rng = np.random.default_rng(107)
    lengths = rng.integers(12, 50, sentences)
    spoken = np.split(rng.choice(sounds, lengths.sum(), p=popularity(sounds, 0.8)), np.cumsum(lengths)[:-1])
    data = {
        "has": relation([np.unique(each) for each in spoken], sounds),
        "seconds": np.round(2 + lengths / 5 * rng.uniform(0.85, 1.15, sentences)),
        "worth": rng.integers(1, 6, sounds),
        "enough": rng.integers(1, 5, sounds),
    }
    return Job(SCRIPT, data)


STANDBY = """
set Posts, Calls
data shift[Calls]
data wage[Posts]
let Shifts = 0..5
choose Staffed[t ∈ Shifts] ⊆ Posts
require reached: ∀ t ∈ Shifts, x ∈ Calls where shift[x] = t: ∃ p ∈ Staffed[t]: dist(x, p) ≤ 55
let moves = count(t ∈ 1..5, p ∈ Posts: p ∈ Staffed[t] ∧ p ∉ Staffed[t - 1])
minimize sum(t ∈ Shifts, p ∈ Staffed[t]: wage[p]) + 15 * moves
"""


def standby(posts=2000, calls_each=1500):
    """A cover for each of six shifts, whose calls come from other places, with a price on each change of post."""
    rng = np.random.default_rng(108)
    post_at = rng.uniform(0, 1000, (posts, 2))
    call_at = np.vstack([towns(rng, calls_each, 8) for _ in range(6)])
    reachable = KDTree(post_at).query(call_at)[0] < 50
    shift = np.repeat(np.arange(6), calls_each)[reachable]
    wage = rng.integers(16, 25, posts)
    return Job(STANDBY, {"Posts": post_at, "Calls": call_at[reachable], "shift": shift, "wage": wage})


CONTROLS = """
set Controls, Threats
data effect[Controls, Threats] default 0
data severity[Threats]
data needs[Controls, Controls]
data price[Controls]
choose Adopted ⊆ Controls
require mitigated: ∀ t ∈ Threats: sum(c ∈ Adopted: effect[c, t]) ≥ severity[t]
require supported: ∀ c ∈ Adopted, d ∈ Controls: needs[c, d] → d ∈ Adopted
minimize sum(c ∈ Adopted: price[c])
"""


def controls(count=5000, threats=2000):
    """Weighted demands, met by safeguards that have up to three prerequisites among the earlier ones."""
    rng = np.random.default_rng(109)
    effect = relation([rng.choice(count, rng.integers(20, 60), replace=False) for _ in range(threats)], count)
    effect.data = rng.integers(1, 10, effect.nnz).astype(float)
    earlier = [rng.choice(c // 2, min(c // 2, rng.integers(4)), replace=False) for c in range(count)]
    data = {
        "effect": effect.T.tocsr(),
        "severity": np.ceil(effect.sum(axis=1) * rng.uniform(0.04, 0.14, threats)),
        "needs": relation(earlier, count),
        "price": rng.integers(10, 100, count),
    }
    return Job(CONTROLS, data)


BISECTION = """
set Services
data memory[Services]
data traffic[Services, Services] default 0
choose East ⊆ Services
let total = sum(s ∈ Services: memory[s])
require even: 49 * total ≤ 100 * sum(s ∈ East: memory[s]) ≤ 51 * total
minimize sum(a, b ∈ Services where traffic[a, b] > 0 ∧ ¬(a ∈ East ↔ b ∈ East): traffic[a, b])
"""


def bisection(services=4000, teams=50, links=16_000):
    """Two halves of nearly equal weight with the least traffic between them. Most traffic stays within a team."""
    rng = np.random.default_rng(110)
    size, a = services // teams, rng.integers(services, size=links)
    inside = rng.random(links) < 0.65
    b = np.where(inside, a // size * size + rng.integers(size, size=links), rng.integers(services, size=links))
    a, b = np.sort(rng.permutation(services)[np.array([a, b])[:, a != b]], axis=0)
    traffic = csr_array((np.ceil(rng.lognormal(1, 0.8, len(a))), (a, b)), shape=(services, services))
    return Job(BISECTION, {"memory": rng.integers(1, 17, services), "traffic": traffic})


MAKERS = auction, channels, districts, freight, two_levels, panel, script, standby, controls, bisection
JOBS = {make.__name__.replace("_", "-"): make for make in MAKERS}
