"""A folder of 0.1.0 whose every kind of name is one that loop has since taken."""

import shutil

from tests.support.editing import edit

OWN = """# Counts the verification of each answer.
machine: verification
initial: idle
flags:
  lagging: An answer is lagging.
counters:
  repairs: {limit: 9}
facts:
  mentioned: {comment.body: {pattern: "@bot"}}
  green: {item.labels: {contains: {const: green}}}
states:
  idle:
    on:
      dismissed:
        - {when: [not lagging, not green], to: due, do: [{set: lagging}, {count: repairs}]}
        - {why: It is not lagging.}
  due:
    after: 1h
    doubling: repairs
    on:
      timeout:
        - {to: idle, do: [{clear: lagging}]}
      dismissed:
        - when: [lagging, "not repairs.spent", verification.due]
          do: [{count: repairs}, {post: overspent}]
        - {why: That is enough.}
notices:
  overspent: |
    repairs: {{ counters.repairs }}, lagging: {{ flags["lagging"] }}
"""
_ANSWERED = "send: [every delivery.answered, session.proceed]"
_PROMISE = """  - name: the first answer brings no notice
    never: [did post overspent, not was revoked]
"""
_MEMORY = """    revoked:
      from: [on turn.answered]
"""


def write(folder, released):
    (folder / "machines").mkdir(exist_ok=True)
    for name in ("turn.yaml", "invariants.yaml"):
        shutil.copy(released / "machines" / name, folder / "machines")
    (folder / "machines/verification.yaml").write_text(OWN)
    edit(folder, "turn.yaml", _ANSWERED, _ANSWERED.replace("[", "[verification.dismissed, "))
    edit(folder, "invariants.yaml", "\ninvariants:\n", f"\ninvariants:\n{_PROMISE}")
    edit(folder, "invariants.yaml", "\n  item:\n", f"\n  item:\n{_MEMORY}")
