title: From a comment to an agent, on a pretend GitHub
config:
  use: []
  routing: {announce: {enabled: false}}
item: {author: outsider, title: The parser drops the last line}
steps:
  - say: An outsider's issue has the label. Both of these were written before loop first looked.
  - together:
      - {comment: the-loop start, by: outsider}
      - {comment: the-loop start}
  - expect: {sessions: 1, control: start}

  - say: An authorized comment reaches the agent, once.
  - comment: Please add a test.
  - expect: {heard: Please add a test.}

  - say: While paused, a comment is refused for good. The agent will read it in the thread.
  - comment: the-loop pause
  - comment: Try another approach.
  - comment: the-loop resume

  - say: A restart repeats nothing.
  - loop: restart
  - expect: {turns: 2, unheard: Try another approach.}

  - say: When the agent keeps failing, loop gives up and says so, once.
  - agent: fails
  - comment: Update the changelog.
  - wait: 2m
  - expect:
      comments: {Update the changelog.: gaveUp, Try another approach.: settled}
      posted: [reply, reply, gave-up]
