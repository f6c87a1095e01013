"""Every endpoint of the JSON API."""

from clickprint.streams.web.routes import (
    assess,
    feedback,
    findings,
    interests,
    pageviews,
    sessions,
    status,
    user_search,
    users,
)

_RESOURCES = pageviews, assess, user_search, users, findings, feedback, sessions, interests, status

ENDPOINTS = [endpoint for resource in _RESOURCES for endpoint in resource.routes]
