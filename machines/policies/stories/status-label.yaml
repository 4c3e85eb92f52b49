# yaml-language-server: $schema=../../../schemas/story.json
title: The label follows the session
config: {use: [status-label]}
steps:
  - comment: the-loop start
  - expect: {labels: agent working}
  - comment: the-loop pause
  - expect: {labels: []}
  - comment: the-loop resume
  - expect: {labels: agent working}
  - item: close
  - expect: {labels: []}
