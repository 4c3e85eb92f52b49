Feature: Posting
  A reply goes out once, in order, however long GitHub takes.

  Background:
    Given routing.reactions.enabled is true
    And a live session

  Scenario Outline: A reply waits, and its comment gets the rocket only when it is out
    Given GitHub answers posts with <status> "<message>"
    When maintainer says "task"
    And maintainer says "more"
    And 2h pass
    Then "more" is delivered
    And "task" has the reactions "eyes"
    And the status has no problem
    When GitHub is mended
    And <ending>
    Then the thread has 2 replies
    And "task" has the reactions "eyes rocket"
    And the posting is in state flowing

    Examples:
      | status | message                   | ending                       |
      | 503    | Service Unavailable       | 6m pass                      |
      | 503    | Service Unavailable       | loop restarts                |
      | 502    | Bad Gateway               | 2m pass                      |
      | 422    | was submitted too quickly | the operator runs loop retry |

  Scenario: The waits grow, and begin again after a success
    Given GitHub answers posts with 503 "Service Unavailable"
    When maintainer says "task"
    And 60s pass
    Then the log has 4 thread.delayed
    When GitHub is mended
    And 2m pass
    And GitHub answers posts with 503 "Service Unavailable"
    And maintainer says "more"
    And 8s pass
    Then the log has 6 thread.delayed

  Scenario: Posts that come too quickly wait a minute, then two
    Given GitHub answers posts with 422 "was submitted too quickly"
    When maintainer says "task"
    And 150s pass
    Then the log has 2 thread.delayed

  Scenario: A refused reply is kept, and later ones go on
    Given GitHub answers posts with 403 "The issue is locked."
    And maintainer says "first"
    And GitHub is mended
    When maintainer says "second"
    And loop restarts
    Then the thread has 1 replies
    And "first" has the reactions "eyes"
    And "second" has the reactions "eyes rocket"
    And the status has the problem "The issue is locked."
    When the operator runs loop retry
    Then the thread has 2 replies
    And "first" has the reactions "eyes rocket"
    And the status has no problem

  Scenario: A dismissed reply earns no rocket
    Given GitHub answers posts with 410 "Gone"
    And maintainer says "task"
    When the operator runs loop dismiss
    Then the status has no problem
    And "task" has the reactions "eyes"

  Scenario: A post whose answer was lost is not repeated while the list lags
    Given the next post's answer is lost, and lists hide it for 40s
    When maintainer says "task"
    And loop restarts
    And 45s pass
    And loop restarts
    Then "task" has the reactions "eyes rocket"
    When 5m pass
    Then loop sent 1 replies

  Scenario: A post is not repeated for as long as the item's count shows that the list lags
    Given the item's count of comments does not lag
    And the next post's answer is lost, and lists hide it for 8m
    When maintainer says "task"
    And 30m pass
    Then loop sent 1 replies
    And "task" has the reactions "eyes rocket"

  Scenario: A count that never agrees with the list holds no post for ever
    Given the item's count of comments does not lag
    And the next post's answer is lost, and lists hide it for 600m
    When maintainer says "task"
    And 30m pass
    Then loop sent 2 replies

  Scenario: After a longer lag that nothing shows, the second copy is deleted
    Given the next post's answer is lost, and lists hide it for 8m
    When maintainer says "task"
    And 30m pass
    And loop runs 2 times
    Then loop sent 2 replies
    And the thread has 1 replies

  Scenario: An outage does not leave the second copy
    Given the next post's answer is lost, and lists hide it for 8m
    And GitHub cannot delete comments
    And maintainer says "task"
    And 30m pass
    And loop runs 2 times
    When GitHub is mended
    And 2m pass
    Then the thread has 1 replies

  Scenario: A second copy that may not be deleted is only logged
    Given the next post's answer is lost, and lists hide it for 8m
    And GitHub will not delete comments
    When maintainer says "task"
    And 30m pass
    And loop runs 2 times
    Then the log has the failure of retract
    And loop posted no notice
