-- What format 2 adds to format 1.

-- One row for each training step; `measures` is a JSON object.
CREATE TABLE steps (
    step INTEGER PRIMARY KEY,
    cycle INTEGER NOT NULL,
    stage TEXT NOT NULL,
    seconds REAL NOT NULL,
    measures TEXT NOT NULL
);

-- Held-out accuracy with no bank, after `step` steps.
CREATE TABLE checks (
    step INTEGER PRIMARY KEY,
    cycle INTEGER NOT NULL,
    stage TEXT NOT NULL,
    greedy REAL NOT NULL,
    sampled REAL NOT NULL
);

-- Wrong answers copied from the run that this one trains on.
CREATE TABLE mistakes (position TEXT NOT NULL, move TEXT NOT NULL, model TEXT NOT NULL, reasoning TEXT NOT NULL);

-- The judge's verdict on each position that a report may show, and the position in words; `details` is JSON.
CREATE TABLE positions (key TEXT PRIMARY KEY, exact INTEGER NOT NULL, distance INTEGER, details TEXT NOT NULL);

-- An engine's moves, which it might not choose again when a cycle is replayed.
CREATE TABLE engine_moves (key TEXT PRIMARY KEY, move TEXT NOT NULL);
