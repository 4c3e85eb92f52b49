"""The end of a turn's output."""

import pytest

from loop_machines.adapters.agents.detached import fingerprints_file, turn_folder
from loop_machines.adapters.fingerprints import record_fingerprints
from loop_machines.core.document import Document
from loop_machines.ports.store import PastTurn
from loop_machines.rulebook.config_file import make_config
from loop_machines.views import turns

TURN = PastTurn("one", "command", 0, 1, "answered")


@pytest.mark.parametrize("errors", [0, 3, 300])
@pytest.mark.parametrize(("count", "width"), [(0, 1), (197, 1), (200, 1), (201, 1), (100, 20_000), (50_000, 30)])
def test_the_tail_is_the_end_of_the_output_and_says_whether_there_is_more(tmp_path, count, width, errors):
    config = make_config(Document("loop.yaml", {"repositories": ["octo/repo"]}, {}), tmp_path)
    folder = turn_folder(config.root, TURN.uuid)
    folder.mkdir(parents=True)
    (folder / "stdout").write_text("\n".join(f"{n} {'é ' * width}" for n in range(count)))
    (folder / "stderr").write_text("a-secret-word\n" * errors)
    record_fingerprints(fingerprints_file(config.root, TURN.uuid), ["a-secret-word"])
    whole, tail = list(turns.output(config, TURN)), turns.tail(config, TURN, 200)
    texts = [line.text for line in tail.lines]
    assert texts == whole[len(whole) - len(texts) :] and tail.has_earlier == (len(texts) < len(whole))
    assert len(texts) >= min(len(whole), 8) and "a-secret-word" not in "".join(texts)
    assert len({line.place for line in tail.lines}) == len(texts)
