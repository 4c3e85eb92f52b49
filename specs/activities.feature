Feature: Activities
  What people do beside writing is passed to the item. With the bundled rules, nothing comes of it.

  Scenario Outline: An activity never reaches the agent
    Given a live session
    When maintainer's <kind> is heard
    Then the item heard <event>
    And the agent has had one turn

    Examples:
      | kind     | event         |
      | push     | pushed        |
      | edit     | commentEdited |
      | label    | labeled       |
      | unlabel  | unlabeled     |
      | assign   | assigned      |
      | unassign | unassigned    |
      | verdict  | reviewed      |
      | merge    | pullMerged    |
