"""From the bytes of a log, a Kafka record or a request to pageviews."""
