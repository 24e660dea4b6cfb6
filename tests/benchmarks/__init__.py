"""`make bench` and `make load`. `docs/performance.md` gives the method and the figures."""
