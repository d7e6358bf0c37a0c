-- What format 4 adds to format 3. Its plan also holds settings that format 3 would refuse.

-- The fraction of unconstrained replies at temperature 1 that held a legal move, after `step` training steps.
CREATE TABLE legality_checks (step INTEGER PRIMARY KEY, legality REAL NOT NULL);

-- Each probed position's `State.unit`, and as JSON the accuracy there of each of `Game.list_fixed_strategies`.
CREATE TABLE probe_positions (position TEXT PRIMARY KEY, unit TEXT NOT NULL, strategies TEXT NOT NULL);
