"""Surveys for the tests, and the exact distribution of what a client sends."""

import json
from collections import Counter
from fractions import Fraction
from unittest import mock

import hushroom
from hushroom import local
from hushroom._catalog.surveys import SurveySettings

COLOURS = {"values": ["red", "green", "blue"]}
MINUTES = {"range": [0, 60]}
LONDON = {"grid": {"latitude": [51.3, 51.7], "longitude": [-0.5, 0.3], "rows": 4, "columns": 8}}


def listing(count):
    return {"values": list(map(str, range(count)))}


def terms_of(asked, epsilon=1, name="s"):
    return SurveySettings(epsilon=epsilon, **asked).terms(name)


def open_surveys(folder, **surveys):
    """At the default ε, a report is untrue with a chance of 2e-9 for each other cell."""
    declared = {name: {"epsilon": 20} | each for name, each in surveys.items()}
    (folder / "hushroom.yaml").write_text(json.dumps({"version": 1, "surveys": declared}))
    return hushroom.open(folder)


def reports_for(survey, values):
    return list(map(local._Terms(survey.terms()).randomise, values))


def distribution(draw):
    """Each result of `draw` with its exact probability, from every path through its randomness."""
    found, paths = Counter(), [[]]
    while paths:
        walk = _Walk(paths.pop(), paths)
        with mock.patch.object(local, "secrets", walk):
            result = draw()
        found[result] += walk.probability
    assert found.total() == 1
    return found


class _Walk:
    """Stands in for `secrets`. It follows `path`, and lists each turning that it does not take."""

    def __init__(self, path, others):
        self.path, self.others, self.depth, self.probability = path, others, 0, Fraction(1)

    def choose(self, chances):
        if self.depth == len(self.path):
            self.others += [[*self.path, n] for n in range(1, len(chances))]
            self.path.append(0)
        choice, self.depth = self.path[self.depth], self.depth + 1
        self.probability *= chances[choice]
        return choice

    def randbelow(self, limit):
        return self.choose([Fraction(1, limit)] * limit) if limit <= 64 else _Large(self, limit)


class _Large:
    """A draw with too many outcomes to list, which can only be compared."""

    def __init__(self, walk, limit):
        self.walk, self.limit = walk, limit

    def __lt__(self, bound):
        chance = Fraction(bound, self.limit)
        return self.walk.choose([chance, 1 - chance]) == 0
