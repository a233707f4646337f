"""What kind of reply a turn gets, and its words."""
