"""What each command does, apart from its flags and its printing.

Nothing is exported here, so that a command loads only its own job.
"""
