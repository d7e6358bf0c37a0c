"""Four failures from Breaking Bellman, made on purpose and then repaired. Only the list of studies refers to this."""

SOURCE = "Breaking Bellman (Hadrien-Cornier/breaking-bellman)"
