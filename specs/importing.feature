Feature: Importing
  An import replays nothing and starts nothing.

  Background:
    Given a labelled issue by maintainer

  Scenario: An armed item gets its session on the next authorized comment
    Given maintainer comments "beyond the list's cap"
    And maintainer comments "the-loop start"
    And a record is imported with the command start and the comments so far
    When loop runs 2 times
    And the operator runs loop retry
    Then no session has opened
    And "the-loop start" is baselined
    When maintainer says "go on"
    Then one session has opened
    And the agent got "go on" once

  Scenario: Comments after the newest imported one are judged normally
    Given maintainer comments "old"
    And a record is imported with the command start and the comments so far
    When maintainer says "the-loop stop"
    Then the recorded command is stop

  Scenario: An item that started by itself does not start again by itself
    Given routing.control.requireStartCommand is false
    And maintainer comments "old"
    And a record is imported with the command none and the comments so far
    When loop runs 2 times
    Then no session has opened

  Scenario: A give-up stays one until the operator asks
    Given maintainer comments "lost"
    And a record is imported with the command start and the comments so far, "lost" given up
    When loop restarts
    Then "lost" is gaveUp
    When the operator runs loop retry
    Then the agent got "lost" once

  Scenario: An undelivered comment that was deleted hides no later command
    Given a record is imported that lists only a deleted comment as undelivered
    And maintainer comments "the-loop stop"
    When loop runs
    Then the recorded command is stop

  Scenario: A command from before 1970 keeps nobody from being answered
    Given a record is imported with a start from 1969
    And loop runs
    When maintainer says "go on"
    Then the agent got "go on" once
