# yaml-language-server: $schema=../../../schemas/story.json
title: A push ends the running turn
config: {use: [push-interrupts]}
steps:
  - comment: the-loop start
  - {activity: push, pull: true}
  - expect: {turns: 1}
  - agent: works
  - comment: Add a test.
  - {activity: push, pull: true, assume: byApp}
  - {activity: push, pull: true, about: fork, by: outsider}
  - expect: {turns: 2}
  - {activity: push, pull: true}
  - expect: {turns: 3, told: [Add a test., a person pushed]}
  - finish: answered
  - expect: {comments: {Add a test.: delivered}, posted: [announce, reply, reply]}
