"""Everything that reads or writes words by rule: words, numbers, times, short answers and the wake word."""
