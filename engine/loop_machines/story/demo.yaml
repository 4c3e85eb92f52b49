title: From a comment to a merge, on a pretend GitHub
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

  - say: The agent is back. Its work fails `workspace.verify`, and goes back to it before anything is pushed.
  - agent: answers
  - remote: waits
  - comment: Fix the parser.
  - saving: unverified
  - raise: verification.passed
  - saving: saved
  - publishing: pushed
  - publishing: opened
  - publishing: mergeable
  - expect: {told: fails its verification, states: {verification: passing}}

  - say: A review of the draft reaches the same conversation.
  - {comment: Please rename that function., pull: true}
  - saving: saved
  - publishing: pushed
  - publishing: opened
  - publishing: mergeable
  - expect: {heard: Please rename that function.}

  - say: The base moves into conflict. The agent resolves that unasked, and says that it is done.
  - agent: works
  - raise: publishing.baseMoved
  - publishing: conflict
  - {finish: answered, reply: "Both changes are kept.\nVERDICT: done"}
  - saving: saved
  - publishing: pushed
  - publishing: opened
  - publishing: mergeable
  - expect: {told: cannot be merged, draft: true}

  - say: The checks pass, so the draft is marked ready. A person merges it.
  - {checks: passed, pull: true}
  - publishing: mergeable
  - expect: {draft: false}
  - item: merge
  - expect: {states: {session: none}}
