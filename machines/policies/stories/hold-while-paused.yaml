# yaml-language-server: $schema=../../../schemas/story.json
title: Comments wait out a pause
config: {use: [hold-while-paused]}
steps:
  - comment: the-loop start
  - comment: the-loop pause
  - comment: first held
  - comment: second held
  - loop: restart
  - expect: {unheard: first held}
  - comment: the-loop resume
  - expect: {heard: [first held, second held], turns: 2}
