"""Episode, cycle, probe, repair, resume."""
