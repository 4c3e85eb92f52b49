Feature: Webhooks
  A delivery only says where to look. The same machines then judge what is there.

  Background:
    Given polling.enabled is false
    And a labelled issue by maintainer

  Scenario: Duplicated and reordered deliveries change nothing
    Given maintainer comments "the-loop start"
    And the webhook for "the-loop start" arrives
    And maintainer comments "first"
    And maintainer comments "second"
    When the webhook for "second" arrives
    And the webhook for "first" arrives
    And the webhook for "second" arrives
    Then the agent has had 2 turns
    And the last prompt holds "first" then "second"

  Scenario: A late start does not undo a newer stop
    Given maintainer comments "the-loop start"
    And "the-loop start" is missing from every list
    And maintainer comments "the-loop stop"
    When the webhook for "the-loop stop" arrives
    And the webhook for "the-loop start" arrives
    Then "the-loop start" settled as control-rejected
    And no session has opened

  Scenario: Nothing on an unlabelled item is recorded
    Given an unlabelled issue by maintainer
    And maintainer comments "the-loop start"
    When the webhook for "the-loop start" arrives
    Then nothing is recorded of the issue
