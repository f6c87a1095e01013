"""What is read from a history for one session: the Hopfield memories, traits, times and changes of device."""
