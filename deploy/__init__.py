"""What runs clickprint: container files, monitoring, and a launcher that needs no Docker."""
