# yaml-language-server: $schema=../../../schemas/story.json
title: Nothing is published before the approval
config: {use: [plan-first]}
steps:
  - agent: works
  - comment: the-loop start
  - comment: the-loop approve
  - finish: answered
  - expect: {states: {plan: proposed}, published: 0, told: Change no files yet, posted: [announce, rejected, reply]}
  - agent: answers
  - comment: Leave the parser alone.
  - {comment: the-loop approve, by: outsider}
  - expect: {published: 0}
  - comment: the-loop approve
  - expect: {published: 1, turns: 3, told: has approved your plan, control: start}
  - comment: the-loop stop
  - comment: the-loop start
  - expect: {states: {plan: proposed}, published: 1}
