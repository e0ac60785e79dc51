"""No text, however mangled, gets anything but an explanation or a clear refusal."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hushroom
from tests.sql.test_fixtures import lines_of

QUERIES = [re.findall(r"'[^']*'|\w+|\S", sql) for sql in lines_of("answered.sql")]
WORDS = sorted(
    {word for query in QUERIES for word in query} | {"NULL", "[", "]", ".", "''", "99e99"}
)


@pytest.mark.slow
@settings(max_examples=settings().max_examples * 10)
@given(st.sampled_from(QUERIES), st.randoms(use_true_random=False))
def test_a_mangled_query_is_never_an_internal_error(shop, words, rng):
    words = list(words)
    for _ in range(rng.randint(1, 2)):
        place = rng.randrange(len(words))
        words[place : place + rng.randint(0, 2)] = rng.choices(WORDS, k=rng.randint(0, 1))
    try:
        assert shop.explain(" ".join(words)).charge.epsilon == 0.1
    except (hushroom.InputError, hushroom.Refused) as error:
        assert error.hint
        assert "checker" not in error.message
