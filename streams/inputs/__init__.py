"""From the bytes of a log, a Kafka record or a request to pageviews. `parser.Parser` is the way in.

bytes -> records -> named values -> an event -> a pageview, or a rejection
      syntax/framing   syntax/*      formats/     parser       rejects/
"""
