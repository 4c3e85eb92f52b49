Feature: Refusals
  A comment that is refused on purpose is finished with. It is not a delivery, a failure or a retry.

  Scenario: A comment before the start is settled at once, and stays so through restarts
    Given an issue that loop has seen
    When maintainer says "too early"
    Then "too early" settled as awaiting-start
    And the log has one dispatch.dropped with {"reason": "awaiting-start"}
    When loop runs 3 times
    And loop restarts
    And 10m pass
    And maintainer says "the-loop start"
    Then "too early" settled as awaiting-start
    And the agent never got "too early"
    And the thread file holds "too early"
    And the log has no poll.comment_forwarded
    And the log has no poll.comment_failed
    And loop posted no notice

  Scenario: An upgrade re-arms no settled comment
    Given an issue that loop has seen
    And maintainer says "too early"
    And loop restarts
    And loop runs 3 times
    And maintainer says "the-loop start"
    When loop is upgraded
    Then the log has no poll.rearmed
    And the agent never got "too early"
    And the agent has had one turn

  Scenario: Eviction replays nothing
    Given routing.dedupCacheSize is 0
    And an issue that loop has seen
    And maintainer says "too early"
    And maintainer says "the-loop cleanup"
    And maintainer says "the-loop start"
    And maintainer says "delivered already"
    When the ledger is pruned
    And loop restarts
    And 1h passes
    Then the agent never got "too early"
    And the agent got "delivered already" once
    And the workspace was released 1 time
    And the log has 2 control.command

  Scenario: A pause refuses comments, and a resume replays none
    Given a live session
    When maintainer says "the-loop pause"
    And maintainer says "while paused"
    And maintainer says "the-loop resume"
    Then "while paused" settled as session-paused
    And the agent has had one turn
    When maintainer says "after"
    Then the last prompt holds "Re-read the whole thread" then "after"
    And the agent never got "while paused"
    When maintainer says "later"
    Then the last prompt lacks "Re-read"

  Scenario Outline: Comments that wait for a slot settle when the session does not go on
    Given a live session
    And every slot is taken
    And maintainer says "waiting"
    When maintainer says "the-loop <command>"
    And every slot is free again
    Then "waiting" settled as <outcome>
    And the agent never got "waiting"

    Examples:
      | command | outcome        |
      | pause   | session-paused |
      | stop    | awaiting-start |

  Scenario: A refusal clears the attempts that were spent
    Given a live session
    And the agent fails
    And maintainer says "unlucky"
    Then "unlucky" has spent one attempt
    When maintainer says "the-loop pause"
    And 10m pass
    Then "unlucky" settled as session-paused
    And loop posted no notice

  Scenario: A pause does not undo a delivery that is under way
    Given a live session
    And the agent is busy
    And maintainer says "under way"
    When maintainer says "the-loop pause"
    And the agent answers
    Then "under way" is delivered

  Scenario: A stop before the opening turn spends none of its budget
    Given an issue that loop has seen
    And every slot is taken
    And maintainer says "the-loop start"
    When maintainer says "the-loop stop"
    And every slot is free again
    And 10m pass
    Then the opening turn has spent 0 attempts
    And the log has no poll.spawn_failed
    And no session has opened

  Scenario: The manual says what a refusal means
    Then the manual's capabilities/webhook-triggers.md says "never replayed"
    And the manual's cli/state.md says "counts only deliveries that may still be retried"
    And the manual's cli/state.md says "A refused comment is baselined"
    And the manual's cli/events.md says "refused on purpose"
