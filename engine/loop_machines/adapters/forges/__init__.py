"""What the forges share: their REST APIs are alike enough that one reader, poster and poller serve each."""
