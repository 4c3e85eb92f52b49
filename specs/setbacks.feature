Feature: Setbacks
  Not every turn that goes unanswered is a failure. None of these settles a comment.

  Background:
    Given a live session
    And the agent is busy

  Scenario: A turn that dies with the machine is sent again, and spends no attempt
    Given maintainer says "task"
    When the turn ends as interrupted
    Then the agent was sent "task" 2 times
    And "task" has spent no attempts

  Scenario: An agent that took its prompt is told to continue, not sent it again
    Given maintainer says "the task"
    When the turn ends as failed, with its prompt taken
    And the agent answers
    And 30s pass
    Then the agent got "the task" once
    And the last prompt holds "Continue with what you were asked"
    And "the task" is delivered

  Scenario: A re-armed comment that the agent already has is pointed at
    Given polling.maxRetries is 1
    And maintainer says "the task"
    And the turn ends as failed, with its prompt taken
    And the agent answers
    And maintainer says "something else"
    When the operator runs loop retry
    Then the last prompt holds "already sent" then "#issuecomment-"
    And the agent got "the task" once

  Scenario: A usage limit makes the item wait, however long it lasts
    Given maintainer says "task"
    When the turn ends as limited
    And 10m pass
    And the turn ends as limited
    And 10m pass
    And the turn ends as limited
    Then "task" is pending
    And "task" has spent no attempts
    When the agent answers
    And the operator runs loop retry
    Then "task" is delivered

  Scenario: A pause settles a comment that a usage limit then turns back
    Given maintainer says "task"
    And maintainer says "the-loop pause"
    When the turn ends as limited
    Then "task" settled as session-paused

  Scenario: Comments wait while the operator holds the conversation
    Given the agent answers
    And the operator attaches
    When maintainer says "meanwhile"
    Then the log has one dispatch.dropped with {"reason": "session-occupied"}
    And "meanwhile" has spent no attempts
    And the agent never got "meanwhile"
    When the operator detaches
    Then the agent got "meanwhile" once

  Scenario: A detach after a pause and a resume finds nothing waiting, and later comments go on
    Given the agent answers
    And the operator attaches
    And maintainer says "meanwhile"
    And maintainer comments "the-loop pause"
    And maintainer says "the-loop resume"
    When the operator detaches
    Then "meanwhile" settled as session-paused
    And the turn is in state idle
    When maintainer says "later"
    Then the agent got "later" once

  Scenario: When the conversation is gone, a new one opens and the thread is told
    Given maintainer says "task"
    When the turn ends as vanished
    And the agent answers
    Then the log has one dispatch.dropped with {"reason": "session-vanished"}
    And loop posted "conversation is gone" once
    And 2 sessions have opened
    And "task" is delivered

  Scenario: Spent credit is named, and not retried
    Given maintainer says "task"
    When the turn ends as spent
    And 1h pass
    Then "task" is gaveUp
    And loop posted "after 1 attempt, because its model's credit is spent" once
    When the agent answers
    And the operator runs loop retry
    Then "task" is delivered
