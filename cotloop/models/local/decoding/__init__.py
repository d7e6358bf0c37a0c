"""Batched decoding: one scheduler, and a backend for each way of storing keys and values."""
