"""From the memories' sums to signals, and through the networks to candidates and the odds of an intruder."""
