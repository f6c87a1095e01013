"""A finding as OCSF, ECS or a Slack message."""
