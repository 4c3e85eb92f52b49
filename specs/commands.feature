Feature: Commands
  A command is executed at most once, ever, and is never forwarded.

  Scenario: A command runs once across restarts, edits, relabelling and reopening
    Given a live session
    And maintainer says "the-loop cleanup"
    When loop restarts
    And "the-loop cleanup" is edited to "the-loop cleanup\n\nThanks."
    And the issue is unlabelled
    And the issue is labelled
    And the issue is closed
    And the issue is reopened
    Then "the-loop cleanup" settled as control-executed
    And the workspace was released 1 time
    And the log has one session.cleaned
    And the agent never got "the-loop cleanup"

  Scenario: Editing a comment does not make it a command
    Given a live session
    And maintainer says "hello"
    When "hello" is edited to "the-loop stop"
    And loop runs
    Then the session is in state live
    And the agent has had 2 turns

  Scenario: A resume with nothing paused is rejected, with the reason
    Given a live session
    When maintainer says "the-loop resume"
    Then "the-loop resume" settled as control-rejected
    And the recorded command is start
    And loop posted "no session is paused" once

  Scenario: Two different keywords execute nothing
    Given a live session
    When maintainer says "the-loop pause\nor maybe the-loop stop"
    Then "the-loop pause\nor maybe the-loop stop" settled as control-ambiguous
    And the log has one control.ambiguous with {"commands": ["pause", "stop"]}
    And loop posted "more than one command" once
    And the agent has had one turn

  Scenario: A start on a live session changes nothing, unless it carries text
    Given a live session
    When maintainer says "the-loop start"
    Then the agent has had one turn
    When maintainer says "the-loop start, with the parser first"
    Then the agent has had 2 turns
    And the last prompt holds "Re-read the whole thread"
    And the agent never got "parser first"

  Scenario: A start does not change how a session was briefed
    Given an issue that loop has seen
    And maintainer says "the-loop contribute"
    When maintainer says "the-loop start and look again"
    Then the last prompt holds "Do not take it over"

  Scenario: A start on a paused session resumes it
    Given a live session
    And maintainer says "the-loop pause"
    When maintainer says "the-loop start"
    Then the log has one session.resumed
    And one session has opened

  Scenario: Commands in one read see the state that the earlier ones left
    Given an issue that loop has seen
    And maintainer comments "the-loop start"
    And maintainer comments "the-loop pause"
    And maintainer comments "in between"
    And maintainer comments "the-loop resume"
    And maintainer comments "afterwards"
    When loop runs
    Then "in between" settled as session-paused
    And the agent got "afterwards" once
    And one session has opened

  Scenario: A stop ends the turn, and a new start opens a new conversation
    Given a live session
    And the agent is busy
    And maintainer says "long task"
    When maintainer says "the-loop stop"
    Then the turn was ended
    And the log has no poll.comment_failed
    And the workspace was released 0 times
    When the agent answers
    And maintainer says "the-loop start"
    Then 2 sessions have opened
    And the agent got "long task" once

  Scenario: A late start does not undo a newer stop
    Given a live session
    And 5m pass
    And maintainer says "the-loop stop"
    When "the-loop start" from a minute ago surfaces late
    And loop runs
    Then the log has one control.rejected with {"reason": "stale"}
    And the recorded command is stop

  Scenario: With the label off a session goes on, a stop counts, and a new start is refused
    Given a live session
    When the issue is unlabelled
    And maintainer says "still here"
    And maintainer says "the-loop stop"
    And maintainer says "the-loop start"
    Then the agent got "still here" once
    And the recorded command is stop
    And the log has one control.rejected with {"reason": "spawn-policy"}

  Scenario: An unlabelled item is followed only until it closes
    Given a live session
    And the issue is unlabelled
    And the issue is closed
    And the issue is reopened
    When maintainer says "anyone?"
    Then "anyone?" is unseen

  Scenario: Closing ends the session, and a reopened item waits for a new start
    Given routing.control.requireStartCommand is false
    And a live session
    And the agent is busy
    And maintainer says "running"
    And maintainer says "queued"
    When the issue is closed
    Then "queued" settled as awaiting-start
    And the log has one session.closed
    When the agent answers
    And the issue is reopened
    Then one session has opened
    When maintainer says "the-loop start"
    Then 2 sessions have opened

  Scenario: Closing and reopening disarms an item that never began
    Given an issue that loop has seen
    When the issue is closed
    And maintainer says "thanks"
    Then the item is in state closed
    When the issue is reopened
    And routing.control.requireStartCommand is now false
    And loop runs
    Then no session has opened

  Scenario: Keywords can be respelt
    Given routing.control.keywords is {"start": ["/go", "bot, begin"]}
    And an issue that loop has seen
    When maintainer says "the-loop start"
    Then no session has opened
    When maintainer says "Bot,  begin"
    Then one session has opened

  Scenario: The terminal gives the same commands, and the thread is told
    Given an issue that loop has seen
    When the operator runs loop resume
    Then the terminal is told not-paused
    And loop posted no notice
    When the operator runs loop start
    Then one session has opened
    And loop posted "The operator ran `loop start`" once
    And the log has one control.command with {"actor": "operator"}
    And the terminal's commands are settled

  Scenario: People see that a session began, and what became of each comment
    Given routing.announce.enabled is true
    And routing.reactions.enabled is true
    And an issue that loop has seen
    When maintainer says "the-loop start"
    And maintainer says "answered"
    And the agent fails
    And maintainer says "failed"
    And 5m pass
    Then loop posted "An agent has taken this on" once
    And "the-loop start" has the reactions "+1"
    And "answered" has the reactions "eyes rocket"
    And "failed" has the reactions "eyes confused"

  Scenario Outline: A command of one's own is recorded only if it starts or halts the work
    Given this edit:
      """
      commands: {mine: {keywords: [the-loop mine]}}
      extend: {item.command: [{after: stale, when: [command.mine], <rule>}]}
      """
    And a live session
    When maintainer says "the-loop mine"
    Then "the-loop mine" settled as control-executed
    And the recorded command is <recorded>

    Examples:
      | rule                                                | recorded |
      | send: [comment.executed]                            | start    |
      | to: disarmed, send: [comment.executed, session.end] | mine     |
      | send: [comment.executed, session.end]               | mine     |
      | send: [session.pause, comment.executed]             | mine     |

  Scenario: A command of one's own that resumes the session is recorded as a start
    Given this edit:
      """
      commands: {wake: {keywords: [the-loop wake]}}
      extend: {item.command: [{after: stale, when: [command.wake], send: [comment.executed, session.start]}]}
      """
    And a live session
    When maintainer says "the-loop pause"
    And maintainer says "the-loop wake"
    Then the recorded command is start
