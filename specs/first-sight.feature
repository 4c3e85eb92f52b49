Feature: First sight
  An item's thread is history when loop first reads it. Only the commands in it are acted on.

  Background:
    Given a labelled issue by maintainer

  Scenario: A label alone starts nothing
    When loop runs 3 times
    Then no session has opened
    And the recorded command is none

  Scenario Outline: A start from before first sight opens one session, on that same cycle
    Given routing.control.requireStartCommand is <required>
    And maintainer comments "said earlier"
    And maintainer comments "the-loop start"
    When loop runs
    Then one session has opened
    And "the-loop start" settled as control-executed
    And the log has one session.spawned
    And the log has one poll.cycle with {"spawns": 1}
    When loop runs 2 times
    Then the agent has had one turn
    And "said earlier" is baselined
    And the agent never got "said earlier"

    Examples:
      | required |
      | true     |
      | false    |

  Scenario: Old commands run in thread order, so start then stop runs no agent
    Given maintainer comments "the-loop start"
    And maintainer comments "the-loop stop"
    When loop runs 2 times
    Then the recorded command is stop
    And the item is in state disarmed
    And no session has opened

  Scenario: A thread without commands is baselined whole
    Given routing.control.requireStartCommand is false
    And maintainer comments "one"
    And maintainer comments "two"
    When loop runs
    Then "one" is baselined
    And "two" is baselined
    And the log has no poll.comment_forwarded
    And the log has no poll.comment_settled

  Scenario Outline: What is not an authorized person's plain command is baselined
    Given <who> comments "<text>"
    When loop runs
    Then "<text>" is baselined
    And no session has opened
    And the recorded command is none
    And loop posted no notice

    Examples:
      | who               | text                           |
      | stranger          | the-loop start                 |
      | a deleted account | the-loop start                 |
      | ghost             | the-loop start                 |
      | maintainer        | the-loop start\nMARKER         |
      | maintainer        | the-loop start\nthe-loop pause |

  Scenario: With commands switched off, an old keyword is history like any other
    Given routing.control.enabled is false
    And maintainer comments "the-loop stop"
    When loop runs
    Then "the-loop stop" is baselined
    And the recorded command is none

  Scenario: First sight never replays over a control record
    Given maintainer comments "the-loop start"
    And a record is imported with the command stop
    When loop runs
    Then "the-loop start" is baselined
    And the recorded command is stop
    And the item went to disarmed, and nowhere else
    And no session has opened

  Scenario: An old start that the spawn policy forbids leaves nothing standing
    Given routing.spawnOnUnmatched is "never"
    And maintainer comments "the-loop start"
    When loop runs
    Then "the-loop start" settled as control-rejected
    And the log has one control.rejected with {"reason": "spawn-policy"}
    When routing.spawnOnUnmatched is now "labeled"
    And loop runs
    Then no session has opened
    And the recorded command is none

  Scenario: Labelling is first sight
    Given an unlabelled issue by maintainer
    When maintainer says "the-loop start"
    Then nothing is recorded of the issue
    When the issue is labelled
    Then one session has opened

  Scenario: First sight happens once, so comments made while unlabelled are judged normally
    Given loop runs
    And the issue is unlabelled
    And maintainer says "too early"
    Then "too early" is unseen
    When the issue is labelled
    Then "too early" settled as awaiting-start

  Scenario: With every open item watched, no label is needed
    Given routing.spawnOnUnmatched is "always"
    And an unlabelled issue by maintainer
    When maintainer says "the-loop start"
    Then one session has opened

  Scenario: The manual explains it
    Then the manual's capabilities/webhook-triggers.md says "First sight"
