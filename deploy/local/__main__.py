"""Run Kafka and Redis on loopback, and print their addresses. Ctrl-C stops both."""

import argparse
import contextlib
import signal
import sys
import tempfile
from pathlib import Path

from deploy.local.kafka import Kafka
from deploy.local.programs import UnavailableError
from deploy.local.redis import Redis


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.local", description=__doc__)
    parser.add_argument("--data", type=Path, help="keep the data in this folder (default: delete it at the end)")
    parser.add_argument("--kafka-port", type=int, help="default: a free port")
    parser.add_argument("--redis-port", type=int, help="default: a free port")
    options = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        data = options.data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="clickprint-stack-")))
        redis = Redis(data / "redis", options.redis_port).start()
        stack.callback(redis.stop)
        kafka = Kafka(data / "kafka", options.kafka_port).start()
        stack.callback(kafka.stop)
        print(f"Kafka  {kafka.address}\nRedis  {redis.url}\nData   {data}\n")
        print(f"In another terminal: clickprint serve --kafka {kafka.address} --redis {redis.url}")
        print("Ctrl-C stops both.", flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except (UnavailableError, RuntimeError) as error:
        sys.exit(str(error))
