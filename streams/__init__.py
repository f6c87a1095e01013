"""The service: readers, agents, stores, sinks, HTTP and the command line."""
