"""Tables, statistics, charts and pages."""
