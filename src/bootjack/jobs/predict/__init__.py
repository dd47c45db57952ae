"""`predict`: an ensemble fitted in stored blocks, and its table of predictions."""
