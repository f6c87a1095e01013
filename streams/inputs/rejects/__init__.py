"""What is said of a record that is rejected: a safe excerpt, and the flag that would fix it."""
