"""Every speed figure beside its peers: `make bench`, or `python -m benchmarks --help`."""
