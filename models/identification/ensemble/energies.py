"""The energies: what each Hopfield memory says of a session and a user, signed so that higher is closer.

They form a table, with a row for each name in ENERGIES and a column for each engram that is scored. `hebbian` and
`dense` fill it.
"""

from clickprint.models.identification.ensemble.views import VIEWS

GENERAL = (
    "dense",  # Similarity of the session's places to those of stored sessions,
    "hour_dense",  # of those that began at this time of day,
    "week_dense",  # and of the week.
    "hour",  # How often the user's sessions begin at this time of day,
    "week",  # and of the week.
    "sessions",
    "activity",  # Sessions in the last week or so.
    "idle",  # Time since the latest.
    "breadth",  # Places per session.
    "explores",  # The chance that a place is new to this user, going by their own past.
    "new",  # The share of this session's that are,
    "strays",  # and how far that is from the chance, in standard deviations.
    "size",  # These are the same for every user: the session's places,
    "pageviews",
    "novelty",  # the share of its places that nobody has visited,
    "population",  # and the number of users, up to CROWD.
)
DENSE, HOUR_DENSE, WEEK_DENSE, HOUR, WEEK, SESSIONS, ACTIVITY, IDLE, BREADTH, EXPLORES, NEW, STRAYS = range(12)
SIZE, PAGEVIEWS, NOVELTY, POPULATION, FIRST_VIEW = range(12, len(GENERAL) + 1)

CROWD = 60

# The Hebbian readings of each view.
READINGS = (
    "odds",  # Log-odds of the features for this user against everyone.
    "lately",  # The same, from the last few days.
    "personal",  # The user's largest share of any one feature.
)
ODDS, LATELY, PERSONAL, PER_VIEW = range(len(READINGS) + 1)

ENERGIES = (*GENERAL, *(f"{view}.{reading}" for view in VIEWS for reading in READINGS))
