"""Weight updates. Imported only when a run trains: it needs the `local` extra."""
