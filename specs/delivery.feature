Feature: Delivery
  Each comment reaches the agent once, in thread order, or is given up aloud.

  Background:
    Given a live session

  Scenario: A comment is delivered, the reply is posted, and the work is published
    When maintainer says "add a test"
    And loop restarts
    Then the agent got "add a test" once
    And the last prompt holds "maintainer" then "#issuecomment-" then "add a test"
    And "add a test" is delivered
    And loop posted "Done." once
    And the workspace was published 2 times
    And an idle cycle makes 3 requests, and is charged for none

  Scenario: Comments that arrive during a turn go together in the next
    Given the agent is busy
    And maintainer says "first"
    And maintainer says "second"
    And maintainer says "third"
    When loop restarts
    Then "first" has spent no attempts
    When the agent answers
    Then the agent has had 3 turns
    And the last prompt holds "second" then "third"

  Scenario: A failed turn is retried after a delay that doubles, then given up once
    Given the agent fails
    When maintainer says "my secret plan"
    And 28s pass
    Then "my secret plan" has spent one attempt
    When 3s pass
    And 55s pass
    Then "my secret plan" has spent 2 attempts
    When 10s pass
    Then "my secret plan" is gaveUp
    And the log has one poll.comment_forwarded with {"attempt": 3}
    And the log has one poll.comment_failed with {"attempts": 3, "will_retry": false}
    And loop posted "after 3 attempts" once
    And loop never posted "my secret plan"
    When the agent answers
    And maintainer says "later"
    Then the last prompt holds "later"
    And the last prompt lacks "my secret plan"

  Scenario Outline: The delay starts afresh once a run of failures is over
    Given the agent fails
    And maintainer says "earlier"
    And 40s pass
    And <recovery>
    And 5m pass
    And the agent fails
    When maintainer says "the-loop start"
    And maintainer says "later"
    And 31s pass
    Then "later" has spent 2 attempts

    Examples:
      | recovery                         |
      | the agent answers                |
      | loop runs                        |
      | maintainer says "the-loop pause" |

  Scenario: Nothing overtakes a comment that is being retried
    Given the agent fails
    And maintainer says "first"
    And the agent answers
    When maintainer says "second"
    Then the agent never got "second"
    When 30s pass
    Then the last prompt holds "first" then "second"

  Scenario: Comments that are given up together get one notice
    Given the agent fails
    And maintainer comments "one"
    And maintainer says "two"
    When 5m pass
    Then the log has 2 poll.comment_failed
    And loop posted "did not answer" once

  Scenario Outline: Only another version, or the operator, re-arms a give-up
    Given the agent fails
    And maintainer says "unlucky"
    And 5m pass
    And the agent answers
    When loop restarts
    Then "unlucky" is gaveUp
    When <remedy>
    Then "unlucky" is delivered
    And the log has one poll.rearmed

    Examples:
      | remedy                       |
      | loop is upgraded             |
      | the operator runs loop retry |

  Scenario: A failed opening turn holds the comments behind it, then settles them
    Given maintainer says "the-loop stop"
    And the agent fails
    And maintainer comments "the-loop start"
    And maintainer says "behind it"
    Then the opening turn has spent 1 attempt
    When 5m pass
    Then "behind it" settled as awaiting-start
    And the log has one poll.spawn_failed with {"attempts": 3, "will_retry": false}
    And loop posted "could not start" once
    When the agent answers
    And maintainer says "the-loop start"
    Then the session is in state live
    And the opening turn has spent 0 attempts

  Scenario: A stop forgets the opening turn's failures
    Given maintainer says "the-loop stop"
    And the agent fails
    And maintainer says "the-loop start"
    When maintainer says "the-loop stop"
    Then the opening turn has spent 0 attempts

  Scenario Outline: An armed item that the policy forbids a session spends attempts
    Given maintainer says "the-loop stop"
    And <trouble>
    And maintainer says "the-loop start"
    And <then>
    And routing.spawnOnUnmatched is now "never"
    When maintainer says "blocked"
    Then the log has one dispatch.dropped with {"reason": "spawn-policy"}
    And "blocked" has spent one attempt
    When 30m pass
    Then "blocked" is gaveUp
    And the turn is in state idle
    And loop never posted "could not take its turn"

    Examples:
      | trouble                      | then    |
      | the agent fails              | 5m pass |
      | the workspace cannot be made | 5m pass |

  Scenario: A pause ends the wait of a comment that the policy blocks
    Given maintainer says "the-loop stop"
    And the agent fails
    And maintainer says "the-loop start"
    And 5m pass
    And routing.spawnOnUnmatched is now "never"
    And maintainer says "blocked"
    When maintainer says "the-loop pause"
    Then "blocked" settled as awaiting-start
    And the turn is in state idle

  Scenario: A turn without comments has the same budget
    Given the agent fails
    When maintainer says "the-loop start and look again"
    And 5m pass
    Then loop posted "could not take its turn" once
    And the agent has had 4 turns
    When maintainer says "the-loop start and look once more"
    And 5m pass
    Then the agent has had 7 turns

  Scenario: Past the hourly limit comments are held, with one notice
    Given agent.turnsPerHour is 2
    And maintainer says "within"
    When maintainer says "held"
    And maintainer says "held too"
    Then "held" is pending
    And loop posted "used its agent turns" once
    When 1h passes
    Then the last prompt holds "held" then "held too"
    When 1h passes
    Then the brake is in state rested

  Scenario: Raising the hourly limit lets held comments go on
    Given agent.turnsPerHour is 2
    And maintainer says "within"
    And maintainer says "held"
    When agent.turnsPerHour is now 5
    And loop runs
    Then the agent got "held" once
    And nothing needs the operator

  Scenario: A given-up comment that is dismissed is never tried again
    Given the agent fails
    And maintainer says "hopeless"
    And 5m pass
    Then the operator is needed for given-up
    When the operator runs loop dismiss
    Then nothing needs the operator
    When the agent answers
    And the operator runs loop retry
    Then "hopeless" is letGo

  Scenario: A deleted comment leaves the thread file
    Given stranger says "rude words"
    And "rude words" is deleted
    And loop runs
    When maintainer says "go on"
    Then the thread file lacks "rude words"

  Scenario: Work that could not be published is reported
    When publishing fails
    Then loop posted "could not finish its work" once
