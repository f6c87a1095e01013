"""The pipeline as pure code: no I/O, no clock, and no import of `streams`.

    sessions -> interests -> identification -> alerting -> findings

A stage imports only earlier stages, and `pipeline` joins them. `evaluation` and `simulation` run offline.
"""
