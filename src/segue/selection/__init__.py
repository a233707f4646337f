"""From a conversation to a ranking of passages, and whether the topic shifted."""
