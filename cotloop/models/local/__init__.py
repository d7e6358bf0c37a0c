"""Models run in this process on transformers. Imported only when chosen: it needs the `local` extra."""
