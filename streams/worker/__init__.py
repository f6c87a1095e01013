"""A worker's engine, which takes events through the pipeline and commits each step as one.

Start at `service.Service` and `engine.Engine`. They are not exported here, because `send` imports `packs` and must not
wait for the model to load.
"""
