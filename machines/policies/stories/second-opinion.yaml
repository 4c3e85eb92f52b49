# yaml-language-server: $schema=../../../schemas/story.json
title: A change is reviewed, for two rounds at most
config: {use: [second-opinion]}
steps:
  - agent: works
  - comment: the-loop start
  - {finish: answered, assume: workChanged}
  - {finish: answered, assume: workChanged, reply: "A test is missing.\n\nVERDICT: changes"}
  - expect: {published: 0, told: A test is missing}
  - {finish: answered, assume: workChanged}
  - {finish: answered, assume: workChanged, reply: "**Verdict:** changes"}
  - expect: {published: 0}
  - {finish: answered, assume: workChanged}
  - expect: {published: 1, agents: [agent, reviewer, agent, reviewer, agent]}
  - say: A turn that changes nothing needs no review, and an approval ends one.
  - comment: Why so?
  - finish: answered
  - comment: Rename it.
  - {finish: answered, assume: workChanged}
  - expect: {published: 2}
  - {finish: answered, assume: workChanged, reply: "VERDICT: approve"}
  - expect: {published: 3, states: {review: idle, turn: idle}}
  - say: A reviewer that fails publishes nothing, and holds no comment for good.
  - comment: And again.
  - {finish: answered, assume: workChanged}
  - agent: fails
  - finish: failed
  - wait: 10m
  - expect: {published: 3, states: {review: postponed, turn: idle}}
