# yaml-language-server: $schema=../../../schemas/story.json
title: An assignment starts an item that has no label
config: {use: [assign-to-start]}
item: {labelled: false}
steps:
  - {activity: assign, about: colleague}
  - {activity: assign, about: bot, by: outsider}
  - expect: {sessions: 0}
  - {activity: unassign, about: bot}
  - {activity: assign, about: bot}
  - expect: {sessions: 1, control: start}
  - comment: Add a test.
  - expect: {heard: Add a test.}
  - comment: the-loop stop
  - item: touch
  - expect: {states: {session: none}}
