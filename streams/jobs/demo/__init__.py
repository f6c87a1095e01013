"""The demo: the service on generated traffic, with takeovers in it."""

from clickprint.streams.jobs.demo.run import FastClock, run_demo
from clickprint.streams.jobs.demo.scenario import TAKEOVERS

__all__ = ["TAKEOVERS", "FastClock", "run_demo"]
