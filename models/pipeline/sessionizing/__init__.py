"""Around the sessionizer: which events enter, what joins a session, and how the models see one."""
