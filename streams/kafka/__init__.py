"""The service on Kafka: intake, the Faust agent and the output topics.

Start at `service.KafkaService`. It is not exported here, because `send` and `topics` must not wait for Faust to load.
"""
