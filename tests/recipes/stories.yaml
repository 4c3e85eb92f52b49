Hold comments while paused:
  steps:
    - comment: the-loop start
    - comment: the-loop pause
    - comment: first held
    - comment: second held
    - loop: restart
    - expect: {unheard: first held}
    - comment: the-loop resume
    - expect: {heard: [first held, second held], turns: 2}
Replay comments from before the start:
  steps:
    - comment: at first sight
    - comment: after first sight
    - {comment: from a stranger, by: stranger}
    - comment: the-loop start
    - expect: {heard: [at first sight, after first sight], unheard: from a stranger}
Hear a review bot:
  steps:
    - comment: the-loop start
    - {comment: a finding, by: "Review-Bot[bot]"}
    - {comment: the-loop stop, by: "review-bot[bot]"}
    - {comment: noise, by: "other[bot]"}
    - expect: {heard: a finding, unheard: [noise, the-loop stop], states: {session: live}}
Ignore draft pull requests:
  item: {pull: true, draft: true}
  steps:
    - comment: the-loop start
    - expect: {sessions: 0}
    - set: {draft: false}
    - expect: {sessions: 1}
Stop an idle session:
  steps:
    - comment: the-loop start
    - wait: 23h
    - comment: still here
    - wait: 23h
    - loop: restart
    - expect: {states: {session: live}}
    - wait: 2h
    - expect: {states: {session: none, item: disarmed}}
Clean up an hour after the close:
  steps:
    - comment: the-loop start
    - item: close
    - wait: 30m
    - item: reopen
    - wait: 2h
    - item: close
    - wait: 59m
    - expect: {released: 0}
    - wait: 5h
    - expect: {released: 1}
Pause after 20 turns:
  steps:
    - comment: the-loop start
    - &remark {comment: more}
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - *remark
    - expect: {turns: 19, states: {session: live}}
    - *remark
    - expect:
        states: {session: paused}
        posted: [announce, reply, reply, reply, reply, reply, reply, reply, reply, reply, reply,
                 reply, reply, reply, reply, reply, reply, reply, reply, reply, reply, turn-limit]
    - comment: the-loop resume
    - *remark
    - expect: {turns: 21, states: {session: live}}
Add a command:
  steps:
    - comment: the-loop start
    - comment: the-loop do fix the typo
    - expect: {control: do, sessions: 1, heard: the smallest change, unheard: fix the typo}
    - comment: the-loop stop
    - comment: the-loop do it again
    - expect: {sessions: 2, turns: 3}
Let an item's author stop it:
  item: {author: outsider}
  steps:
    - comment: the-loop start
    - {comment: the-loop stop, by: stranger}
    - expect: {control: start}
    - {comment: the-loop stop, by: outsider}
    - {comment: the-loop start, by: outsider}
    - expect: {control: stop, sessions: 1, states: {session: none}}
Show a status label, and run a command on a give-up:
  steps:
    - comment: the-loop start
    - expect: {labels: agent working, ran: []}
    - comment: the-loop pause
    - expect: {labels: []}
    - comment: the-loop resume
    - agent: fails
    - comment: doomed
    - wait: 5m
    - expect: {labels: agent working, ran: notify-send}
    - item: close
    - expect: {labels: []}
