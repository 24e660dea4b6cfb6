"""What is asked of the database itself: triggers, snapshots, prepared SQL and the time."""
