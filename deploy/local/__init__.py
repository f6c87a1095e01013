"""Real Kafka and Redis on loopback, without Docker, for `make stack`, the tests and the benchmarks."""
