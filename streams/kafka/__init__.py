"""The service on Kafka: intake, the Faust agent and the output topics."""
