"""Everything that reads or writes English by rule: words, numbers, times, short answers and the wake word."""
