# yaml-language-server: $schema=../../../schemas/story.json
title: Only a mention costs a turn
config: {use: [mention-only]}
steps:
  - comment: "@bot please fix this."
  - expect: {sessions: 1, heard: please fix this, control: start}
  - comment: Lunch first?
  - comment: "> @bot please fix this.\n\nA quote is no mention."
  - {comment: "@bot from an outsider", by: outsider}
  - expect: {turns: 2}
  - comment: Hey @Bot, add a test.
  - expect: {heard: [please fix this, add a test], unheard: [Lunch, no mention, from an outsider], told: Re-read}
  - comment: the-loop stop
  - comment: Is it done?
  - expect: {states: {session: none}}
  - comment: "@bot once more."
  - expect: {sessions: 2, heard: once more}
