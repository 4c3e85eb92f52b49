"""Turns copies of earlier bundled files into edits, which go on following the bundled ones."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from loop_machines.core.document import Document
from loop_machines.core.parsing import parse
from loop_machines.core.problems import Invalid
from loop_machines.rulebook import bundled
from loop_machines.rulebook.deriving import edit_between
from loop_machines.rulebook.edits import merged
from loop_machines.rulebook.loading import check_documents, outdated_base, parse_source, parse_sources
from loop_machines.rulebook.originals import ORIGINALS, place_for_original, write_whole
from loop_machines.rulebook.outlines import outline_of, texts_of
from loop_machines.rulebook.sources import BASES, Source, Sources, files_in, own_source, read_sources


class Conversion(NamedTuple):
    copy: Path
    edit: bytes  # empty if the copy says nothing of its own

    @property
    def edit_file(self) -> Path:
        return self.copy.with_name(f"{self.copy.stem}-edit.yaml")


class Unconvertible(Exception):
    """Its text names the file and the cause."""


def convert(folder: Path, uses: Iterable[Sequence[str]] = ((),)) -> list[Conversion]:
    """All of them or, raising Unconvertible, none. `uses` are the sets of policies that they must work with."""
    try:
        conversions = list(_planned(folder))
        whole = [read_sources(folder, use) for use in uses] if conversions else []
    except Invalid:  # loading them will say what is wrong
        return []
    for conversion in conversions:
        if conversion.edit and conversion.edit_file.exists() and conversion.edit_file.read_bytes() != conversion.edit:
            raise Unconvertible(f"{conversion.copy}: its edit would go in {conversion.edit_file}, which is taken")
    try:
        for sources in whole:
            _refuse_if_changed(sources, conversions)
    except Invalid:  # likewise
        return []
    if conversions and not os.access(folder, os.W_OK):
        raise Unconvertible(f"{conversions[0].copy}: its folder is read-only")
    for conversion in conversions:
        _carry_out(conversion)
    return conversions


def _planned(folder: Path) -> Iterator[Conversion]:
    for name, path in files_in(folder).items():
        if not (bundled.MACHINES / name).is_file():
            continue
        source = own_source(path)
        if outdated_base(name, source, parse(source.name, source.content)):
            yield Conversion(path, _edit_for(name, source))


def _edit_for(name: str, copy: Source) -> bytes:
    sources = read_sources(None)
    current, wanted = parse_sources({name: sources[name]})[name], parse_source(name, copy)
    others = parse_sources({each: sources[each] for each in {bundled.INVARIANTS} - {name}})
    data = edit_between(current.data, wanted.data)
    text = _as_yaml(data, name) if data else b""
    try:
        made = merged({**others, name: current, "edit.yaml": parse_source("edit.yaml", Source(copy.name, text))})
    except Invalid as invalid:
        raise Unconvertible(f"{copy.name}: {invalid.problems[0].partition(': ')[2]}") from None
    if lost := _differences(made, {**others, name: wanted}):
        raise Unconvertible(f"{copy.name}: no edit can make its change to {lost[0]}")
    return text


def _refuse_if_changed(sources: Sources, conversions: list[Conversion]) -> None:
    """An edit may collide with another, or with a policy, where the copy did not."""
    others = {name: each for name, each in sources.items() if name not in {one.edit_file.name for one in conversions}}
    bundled_sources, converted = read_sources(None), dict(others)
    for each in conversions:
        name = f"{each.copy.stem}.yaml"
        converted |= {name: bundled_sources[name], each.edit_file.name: Source(str(each.copy), each.edit)}
    before = merged(parse_sources(others))
    check_documents("", before)
    try:
        changed = _differences(before, merged(parse_sources(converted)))
    except Invalid as invalid:
        raise Unconvertible(f"as an edit, {invalid.problems[0]}") from None
    if changed:
        raise Unconvertible(f"{conversions[0].copy}: beside the other files, an edit would change {changed[0]}")


def _differences(one: Mapping[str, Document], other: Mapping[str, Document]) -> list[str]:
    these, those = texts_of(outline_of(one)), texts_of(outline_of(other))
    return [heading for heading in these | those if these.get(heading) != those.get(heading)]


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> object:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Representer.add_representer(str, _Representer.represent_text)


def _as_yaml(data: object, name: str) -> bytes:
    yaml, text = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.sort_base_mapping_type_on_output, yaml.width = False, 120  # type: ignore[assignment]
    yaml.Representer = _Representer
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(data, text)
    return f"# What your copy of {name} changed. The copy is in {ORIGINALS}/.\n".encode() + text.getvalue()


def _carry_out(conversion: Conversion) -> None:
    """The copy goes last, so that a crash leaves it to be converted again."""
    copy = conversion.copy
    if conversion.edit:
        write_whole(conversion.edit_file, conversion.edit)
    copy.rename(place_for_original(copy))
    (copy.parent / BASES / f"{copy.stem}.yaml").unlink(missing_ok=True)
