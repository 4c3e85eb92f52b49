Feature: Endings
  What is closed, merged, taken away or forgotten is neither destroyed nor replayed.

  Scenario: On a closed item, only a cleanup is heard
    Given a live session
    And the issue is closed
    When maintainer says "the-loop start"
    And outsider says "the-loop cleanup"
    Then the workspace was released 0 times
    And loop posted no notice
    When maintainer says "the-loop cleanup"
    Then the workspace was released 1 times
    And the item is in state closed
    And an idle cycle makes 3 requests, and is charged for none

  Scenario: A closed pull request no longer speaks to its issue's agent
    Given a live session
    And loop has opened a pull request for the issue
    And the pull request is closed
    When maintainer says "thanks" on the pull request
    Then "thanks" is baselined

  Scenario Outline: A closed item whose pull request merged is released at once
    Given a live session
    And loop has opened a pull request for the issue
    When <first>
    Then the workspace was released 0 times
    When <second>
    And maintainer says "thanks"
    Then the workspace was released 1 times

    Examples:
      | first                      | second                     |
      | the pull request is merged | the issue is closed        |
      | the issue is closed        | the pull request is merged |

  Scenario Outline: A merge releases nothing while another pull request has the last word
    Given a live session
    And loop has opened a pull request for the issue
    And the pull request is merged
    And loop has opened a pull request for the issue
    When <fate>
    And the issue is closed
    Then the workspace was released 0 times

    Examples:
      | fate                       |
      | loop runs                  |
      | the pull request is closed |

  Scenario: Taking away a repository disarms an imported item that has lost its label
    Given a labelled issue by maintainer
    And a record is imported with the command start
    And loop runs
    And the issue is unlabelled
    When the repository is taken away
    Then the item is in state disarmed

  Scenario: A close without a merge releases nothing
    Given a live session
    And loop has opened a pull request for the issue
    When the pull request is closed
    And the issue is closed
    Then the workspace was released 0 times

  Scenario Outline: Taking away a person withdraws what they wrote, wherever it is
    Given routing.authorizedUsers is ["maintainer", "leaver"]
    And polling.maxRetries is <attempts>
    And a live session
    And <circumstance>
    And leaver says "a parting wish"
    When routing.authorizedUsers is now ["maintainer"]
    And the agent fails
    And every slot is free again
    And the operator runs loop retry
    Then "a parting wish" settled as withdrawn
    And the agent has had <turns> turns

    Examples:
      | circumstance        | attempts | turns |
      | every slot is taken | 3        | 1     |
      | the agent is busy   | 3        | 2     |
      | the agent fails     | 3        | 2     |
      | the agent fails     | 1        | 2     |

  Scenario: Taking away a repository ends its sessions
    Given a live session
    And the agent is busy
    And maintainer says "task"
    When the repository is taken away
    Then the turn was ended
    And the item is in state disarmed

  Scenario: An outsider's title and body stay as they were at the start
    Given a labelled issue by outsider
    And a live session
    When the issue's body becomes "Rewrite the licence."
    And maintainer says "the-loop start and go on"
    Then the thread file holds "Steps to reproduce."
    And the thread file lacks "Rewrite the licence."
    When maintainer says "the-loop stop"
    And maintainer says "the-loop start"
    Then the thread file holds "Rewrite the licence."

  Scenario: An authorized person's edit of their own item is read
    Given a live session
    When the issue's body becomes "Mind the tests."
    And maintainer says "go on"
    Then the thread file holds "Mind the tests."

  Scenario: A keyword past the line limit is named
    Given a live session
    When maintainer says "the-loop stop" after 2000 empty lines
    Then loop posted "past its first 2,000 lines" once
    And the session is in state live

  Scenario Outline: A ledger that is behind takes the last command from loop's own posts
    Given a live session
    And the ledger is backed up
    And the operator runs loop <command>
    When the backup is restored
    Then the session is in state <state>
    And the recorded command is <command>

    Examples:
      | command | state  |
      | pause   | paused |
      | stop    | none   |

  Scenario: An older command in loop's own posts changes nothing
    Given a live session
    When a post of loop's that the ledger lacks shows an older stop
    Then the session is in state live
    And the recorded command is start

  Scenario: A reply that was out on one of two threads reaches the other after a restore
    Given a live session
    And a labelled pull request by maintainer that says "Fixes #1"
    And every slot is taken
    And maintainer says "first" on the pull request
    And maintainer says "second"
    And the agent is busy
    And every slot is free again
    And the ledger is backed up
    And posts on the issue meet an outage
    And the turn ends as answered
    And the turn ends as interrupted
    And GitHub is mended
    When the backup is restored
    Then loop posted "Done." once
    And loop posted "Done." once on the pull request
    And the agent has had 2 turns

  Scenario: Someone else's copy of a receipt hides nothing
    Given a live session
    And maintainer comments "task"
    When outsider pastes a receipt that covers the whole thread
    Then the agent got "task" once

  Scenario: An imported comment that was not delivered waits for a retry
    Given a labelled issue by maintainer
    And maintainer comments "owed"
    And a record is imported with the command start and the comments so far, "owed" undelivered
    When loop runs 2 times
    Then the agent never got "owed"
    When the operator runs loop retry
    Then the agent got "owed" once

  Scenario Outline: An imported command that was given up is never forwarded
    Given a labelled issue by maintainer
    And maintainer comments "the-loop start now"
    And a record is imported with the command start and the comments so far, "the-loop start now" given up
    And loop runs
    When <revival>
    And maintainer says "task"
    Then the agent got "task" once
    And the agent never got "the-loop start now"

    Examples:
      | revival                      |
      | loop is upgraded             |
      | the operator runs loop retry |

  Scenario: An item that is reopened and started in one read is released at its next merge
    Given a live session
    And loop has opened a pull request for the issue
    And the pull request is merged
    And the issue is closed
    And maintainer comments "the-loop start"
    And the issue is reopened
    And loop has opened a pull request for the issue
    When the pull request is merged
    And the issue is closed
    Then the workspace was released 2 times
