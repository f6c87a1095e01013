"""What one partition needs to know of the others' accounts: campaigns and confirmed intruders."""
