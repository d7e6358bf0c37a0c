"""Games with one seat."""
