"""YAML past any sane size is refused at once, in a study and in --param."""

from pathlib import Path

import pytest

from bootjack.studies.yaml_text import from_yaml

ALIASES = "{k0: &k0 [1], " + ", ".join(f"k{k}: &k{k} [{', '.join([f'*k{k - 1}'] * 9)}]" for k in range(1, 11)) + "}"
MERGES = "{k0: &k0 {a: 1}, " + ", ".join(f"k{k}: &k{k} {{<<: [*k{k - 1}, *k{k - 1}]}}" for k in range(1, 40)) + "}"
TOO_LARGE = {
    "deep": "[" * 3000 + "]" * 3000,
    "aliases": ALIASES,
    "merges": MERGES,
    "circular": "&a [*a]",
    "long": "x" * 1_000_001,
    "long aliases": f"[&a {'x' * 100_000}{', *a' * 100}]",
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_yaml_past_a_limit_is_refused(cli, name):
    Path("s.yaml").write_text(f"data: make_classification\nparams: {{a: {TOO_LARGE[name]}}}\n")
    for arguments in (["s.yaml"], ["make_classification", "--param", f"a={TOO_LARGE[name]}"]):
        output = cli("evaluate", *arguments)
        assert (output.status, "past the limit" in output.stderr, len(output.stderr) < 400) == (2, True, True)


def test_ordinary_aliases_are_read():
    assert from_yaml("a: &a {x: 1e-3}\nb: {<<: *a, y: no}") == {"a": {"x": 0.001}, "b": {"x": 0.001, "y": "no"}}
