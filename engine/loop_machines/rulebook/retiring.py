"""Brings an invariants.yaml of 0.1.0 up to date, now that most of its promises and memories are gone."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from loop_machines.core.compiler import literal
from loop_machines.core.document import Document, cases_in
from loop_machines.rulebook.upgrading import upgraded

RETIRED = Path(__file__).with_name("retired.yaml")


def upgraded_promises(own: Document, released: Document, current: Document, retired: Document) -> Document:
    """A promise that is gone needs no `unless`. A memory that is gone stays for as long as something names it."""
    amended = {spec["name"]: spec for spec in own.data["invariants"]}
    still_made = {spec["name"] for spec in current.data["invariants"]}

    def as_base(spec: dict[str, Any]) -> dict[str, Any]:
        edited = amended.get(spec["name"], spec)
        is_only_amended = edited | {"unless": None} == spec | {"unless": None}
        return edited if is_only_amended and spec["name"] not in still_made else spec

    base = released._replace(data=released.data | {"invariants": list(map(as_base, released.data["invariants"]))})
    gone = retired.data["memory"]
    memory = {about: memories | gone[about] for about, memories in current.data["memory"].items()}
    own_excuses, released_excuses = _excuses_in(own), _excuses_in(released)
    excuses = {
        tuple(case): [each for each in own_excuses.get(spec["name"], ()) if each not in released_excuses[spec["name"]]]
        for spec in retired.data["invariants"]
        for case in spec["never"]
    }
    invariants = [_excused(spec, excuses) for spec in current.data["invariants"]]
    merged = upgraded(own, base, current._replace(data=current.data | {"memory": memory, "invariants": invariants}))
    needed = _named_in(merged.data, {name for memories in gone.values() for name in memories})
    for about, memories in merged.data.get("memory", {}).items():
        order = dict.fromkeys([*own.data.get("memory", {}).get(about, {}), *memories])  # each sees those above it
        merged.data["memory"][about] = {name: memories[name] for name in order if name in needed & memories.keys()}
    return merged


def _excuses_in(document: Document) -> dict[str, list[list[str]]]:
    return {spec["name"]: cases_in(spec.get("unless", [])) for spec in document.data["invariants"]}


def _excused(spec: dict[str, Any], excuses: dict[tuple[str, ...], list[list[str]]]) -> dict[str, Any]:
    """A case that came from another promise keeps that one's `unless`: it holds only where each excuse fails."""
    cases = cases_in(spec["never"])
    narrowed = [
        [*map(_negated, failing), *case] for case in cases for failing in product(*excuses.get(tuple(case), ()))
    ]
    return spec if narrowed == cases else spec | {"never": narrowed}


def _negated(observation: str) -> str:
    name, wanted = literal(observation)
    return f"not {name}" if wanted else name


def _named_in(data: dict[str, Any], optional: set[str]) -> set[str]:
    """Every memory but the optional ones that nothing needs."""
    memories = {name: spec for about in data.get("memory", {}).values() for name, spec in about.items()}
    needed = memories.keys() - optional
    specs = [*data["invariants"], *(memories[name] for name in needed)]
    while specs:
        named = (set(_last_words(specs.pop())) & memories.keys()) - needed
        needed |= named
        specs += [memories[name] for name in named]
    return needed


def _last_words(spec: dict[str, Any]) -> Iterator[str]:
    """Of its observations, such as `held` in `not was held`."""
    for key in ("never", "unless", "sometimes", "from", "until"):
        for observations in cases_in(spec.get(key, [])):
            yield from (
                each.rpartition(" ")[2] for each in observations if not {"on", "did", "told"} & set(each.split())
            )
