# yaml-language-server: $schema=../../schemas/machine.json
means: >-
  A person's push to the pull request ends the running turn, which begins again on their commits. A push to a fork
  does not, since that needs no access to the repository.
facts:
  byApp: {comment.bot: {const: true}}
extend:
  turn:
    flags:
      superseded: A push has ended the last turn.
  item.pushed:
    - name: interrupt
      when: [not byApp, not toFork, turn.running, session.live]
      send: [turn.superseded]
      why: The agent works on commits that are out of date.
  turn.running.superseded:
    - to: idle
      do: [endTurn, {set: superseded}]
      send: [turn.unanswered, every delivery.requeue]
      why: Its comments go in the next turn, and spend no attempt.
  turn.entered turn.running:
    - name: superseded
      when: [superseded]
      do: [{instruct: superseded}, {clear: superseded}]
      why: The agent should know why it is asked again.
prompts:
  superseded: >-
    Your last turn was ended because a person pushed to your branch. Their commits are now in your workspace, with
    whatever you had changed. Read them before you go on.
memory:
  item:
    pushedOver:
      from: [activity.push, not byApp, not toFork, not firstRead, not imported, was working, session, not suspended]
      until: [not working]
invariants:
  - name: no turn outlasts a person's push
    means: A live session's turn ends in the step that hears of the push.
    never: [pushedOver, working]
