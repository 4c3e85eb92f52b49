Feature: A worker that is lost or drained
  An item stays with its worker until a rule lets it leave.

  Background:
    Given a live session
    And its worker is first

  Scenario: The turn on a lost worker goes to a new conversation, and the thread is told once
    Given the agent is busy
    And maintainer says "task"
    When its worker is lost
    And the turn ends as vanished
    And the agent answers
    Then it has no worker
    And loop posted "no longer answers, so another takes over" once
    And 2 sessions have opened
    And "task" is delivered

  Scenario: Work that a lost worker never handed in brings a turn
    When its worker is lost
    Then the agent has had 2 turns
    And the last prompt holds "Re-read the whole thread"

  Scenario: A paused item leaves its lost worker, and gets no turn
    Given maintainer says "the-loop pause"
    When its worker is lost
    Then it has no worker
    And loop posted "so the next turn takes over" once
    And the agent has had 1 turn

  Scenario: A closed item leaves its lost worker in silence
    Given the issue is closed
    And loop runs
    When its worker is lost
    Then it has no worker
    And loop posted no notice

  Scenario: A drained worker's item leaves without a turn of its own
    When its worker is drained
    Then it has no worker
    And loop posted "taken out of use" once
    And the log has one worker.left with {"worker": "first"}
    And the agent has had 1 turn

  Scenario: An item does not stay with a worker on which it cannot begin
    Given the workspace cannot be made
    When maintainer says "task"
    Then it has no worker

  Scenario: A failure does not take an item from the worker that has its conversation
    Given maintainer says "task"
    And the agent fails
    When maintainer says "more"
    Then its worker is still first

  Scenario: An edit can wait for a worker however long it takes
    Given this edit:
      """
      extend:
        item.workerLost:
          - {replace: live, when: [session.live], why: Its disk has what matters.}
      """
    When its worker is lost
    Then its worker is still first
