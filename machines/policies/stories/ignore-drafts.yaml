# yaml-language-server: $schema=../../../schemas/story.json
title: A draft waits until it is ready
config: {use: [ignore-drafts]}
item: {pull: true, draft: true}
steps:
  - comment: the-loop start
  - expect: {sessions: 0}
  - set: {draft: false}
  - expect: {sessions: 1}
