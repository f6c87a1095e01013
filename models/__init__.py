"""The science: pure code with no I/O, clock, Kafka or Redis."""
