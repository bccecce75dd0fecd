"""Seeded mutations of valid files, for the readers' fuzz tests."""

import os
import random
import re

_TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
_NUMBER = re.compile(rb"\d+")
_NUMBERS = (b"0", b"1", b"2", b"-1", b"255", b"4294967296", b"9" * 20, b"9" * 5000)
_SNIPPETS = (
    *(bytes([c]) for c in b"()[]{}<>\"',:=#%$@*/\\-. \t\r\n\0\xff"),
    *(b", ", b"\n\n", b"(" * 200, b"[" * 200, "é✓²٣\u2028".encode()),
)


def case_count(default=300):
    """How many mutants to try: `ANF_FUZZ_CASES`, or a quick `default`."""
    return int(os.environ.get("ANF_FUZZ_CASES", default))


def mutants(samples, count=None):
    """Yields `(seed, bytes)`: one of `samples` (bytes) changed in up to 3 places."""
    for seed in range(case_count() if count is None else count):
        yield seed, mutant(samples, seed)


def checked(check, cases):
    """`check(content)` for each `(seed, content)`. An error gains the seed."""
    outcomes = []
    for seed, content in cases:
        try:
            outcomes.append(check(content))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return outcomes


def mutant(samples, seed):
    rng = random.Random(seed)
    data = rng.choice(samples)
    for _ in range(rng.choice((1, 1, 2, 3))):
        data = rng.choice(_MUTATIONS)(rng, data or b" ")
    return data


def _splice(rng, data, new, longest=0):
    start = rng.randrange(len(data))
    return data[:start] + new + data[start + rng.randint(0, longest) :]


def _truncate(rng, data):
    return data[: rng.randrange(len(data))]


def _delete(rng, data):
    return _splice(rng, data, b"", rng.choice((1, 4, 40)))


def _flip_bit(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def _insert_snippet(rng, data):
    return _splice(rng, data, rng.choice(_SNIPPETS), 1)


def _copy_span(rng, data):
    start = rng.randrange(len(data))
    return _splice(rng, data, data[start : start + rng.randint(1, 80)])


def _change_number(rng, data):
    if not (numbers := list(_NUMBER.finditer(data))):
        return data
    old = rng.choice(numbers)
    new = rng.choice(_NUMBERS) if rng.random() < 0.4 else rng.choice(numbers)[0]
    return data[: old.start()] + new + data[old.end() :]


def _rearrange(rng, parts):
    """Drops a part, repeats it elsewhere, puts it in another's place, or swaps two."""
    i, j = rng.randrange(len(parts)), rng.randrange(len(parts))
    match rng.randrange(4):
        case 0:
            del parts[i]
        case 1:
            parts.insert(j, parts[i])
        case 2:
            parts[j] = parts[i]
        case _:
            parts[i], parts[j] = parts[j], parts[i]
    return b"".join(parts)


def _change_tokens(rng, data):
    return _rearrange(rng, _TOKEN.findall(data))


def _change_lines(rng, data):
    return _rearrange(rng, data.splitlines(keepends=True))


_MUTATIONS = (
    _truncate,
    _delete,
    _flip_bit,
    _insert_snippet,
    _copy_span,
    *(_change_number, _change_tokens, _change_lines) * 2,
)
