"""What is asked of the database itself: triggers, snapshots and prepared SQL."""
