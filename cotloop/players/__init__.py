"""Scripted opponents, and the model player with its vote."""
