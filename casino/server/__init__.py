"""What a running process needs: threads, the heartbeat, health, metrics and logs."""
