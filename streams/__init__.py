"""Everything that touches the outside world.

    inputs -> kafka -> worker -> stores -> outputs -> webhook

Around them are `config`, `monitoring`, `web`, `jobs` and `cli`.
"""
