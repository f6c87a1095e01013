"""A worker's engine, which takes events through the pipeline and commits each step as one."""
