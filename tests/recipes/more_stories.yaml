Run a command on a give-up:
  steps:
    - comment: the-loop start
    - agent: fails
    - comment: doomed
    - wait: 5m
    - expect: {ran: notify-send}
Send an edited comment again:
  steps:
    - comment: the-loop start
    - {activity: edit, about: the-loop stop is what I meant}
    - {activity: edit, about: from a stranger, by: stranger}
    - expect: {heard: what I meant, unheard: from a stranger, told: was edited, states: {session: live}}
Give hard items to another agent:
  steps:
    - comment: the-loop start
    - set: {labels: [Hard]}
    - comment: Try again.
    - expect: {agents: [agent, expert], sessions: 1}
Add a command that runs a script:
  steps:
    - comment: the-loop start
    - comment: the-loop preview
    - commands: fail
    - comment: the-loop preview
    - expect: {control: start, turns: 1, posted: [announce, reply, preview-up, preview-failed]}
Keep some items from starting:
  config: {use: [mention-only, assign-to-start], routing: {control: {requireStartCommand: false}}}
  item: {labels: [needs-triage]}
  steps:
    - item: touch
    - comment: the-loop start
    - comment: "@bot, fix this."
    - {activity: assign, about: bot}
    - expect: {turns: 0}
    - set: {labels: []}
    - comment: the-loop start
    - expect: {sessions: 1}
Add a command that instructs the agent:
  steps:
    - agent: works
    - comment: the-loop start
    - comment: the-loop changelog
    - finish: answered
    - finish: limited
    - wait: 10m
    - expect: {turns: 3, told: Add an entry, control: start}
    - finish: answered
    - comment: Thanks.
    - finish: answered
    - expect: {turns: 4, heard: [Add an entry, Thanks.]}
