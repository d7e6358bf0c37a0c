CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Written as each reply arrives. Everything else about a cycle can be replayed from these.
CREATE TABLE samples (
    key TEXT PRIMARY KEY,
    cycle INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    position TEXT NOT NULL,
    status TEXT NOT NULL,
    answer TEXT,
    finish TEXT NOT NULL,
    refusal TEXT,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    reasoning_tokens INTEGER,
    cost_usd REAL,
    thinking_is_summary INTEGER NOT NULL,
    thinking TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX samples_by_cycle ON samples (cycle, purpose, cost_usd);

-- The worst case of each attempt that was sent and whose bill has not been seen.
CREATE TABLE holds (id INTEGER PRIMARY KEY AUTOINCREMENT, usd REAL NOT NULL, tokens INTEGER NOT NULL);

CREATE TABLE cycles (
    cycle INTEGER PRIMARY KEY,
    seconds REAL NOT NULL,
    bank_size INTEGER NOT NULL,
    bank_repaired INTEGER NOT NULL,
    rejections TEXT NOT NULL
);

CREATE TABLE episodes (
    cycle INTEGER NOT NULL,
    episode INTEGER NOT NULL,
    opponent TEXT NOT NULL,
    seat TEXT NOT NULL,
    score REAL NOT NULL,
    ending TEXT NOT NULL,
    final_position TEXT NOT NULL,
    PRIMARY KEY (cycle, episode)
);

CREATE TABLE turns (
    cycle INTEGER NOT NULL,
    episode INTEGER NOT NULL,
    ply INTEGER NOT NULL,
    learner INTEGER NOT NULL,
    position TEXT NOT NULL,
    position_class TEXT NOT NULL,
    move TEXT,
    correct INTEGER NOT NULL,
    decisive INTEGER NOT NULL,
    value INTEGER NOT NULL,
    held_out INTEGER NOT NULL,
    motifs TEXT NOT NULL,
    seen_position TEXT,
    example_match TEXT,
    first_sample_correct INTEGER,
    examples TEXT NOT NULL,
    ballots TEXT NOT NULL,
    PRIMARY KEY (cycle, episode, ply)
);

-- Every trace that was ever in the bank, in order of arrival.
CREATE TABLE traces (
    id TEXT PRIMARY KEY,
    position TEXT NOT NULL,
    move TEXT NOT NULL,
    origin TEXT NOT NULL,
    model TEXT NOT NULL,
    cycle INTEGER NOT NULL,
    episode INTEGER NOT NULL,
    ply INTEGER NOT NULL,
    correct INTEGER NOT NULL,
    game_score REAL,
    is_summary INTEGER NOT NULL,
    source_run TEXT,
    dropped_in_cycle INTEGER,
    reasoning TEXT NOT NULL
);

CREATE TABLE looks (cycle INTEGER PRIMARY KEY, is_end INTEGER NOT NULL, seconds REAL NOT NULL);

CREATE TABLE probes (
    cycle INTEGER NOT NULL,
    position TEXT NOT NULL,
    seen_position TEXT NOT NULL,
    example TEXT,
    samples INTEGER NOT NULL,
    accuracy REAL NOT NULL,
    bank_off REAL NOT NULL,
    copy_nearest REAL NOT NULL,
    chance REAL NOT NULL,
    PRIMARY KEY (cycle, position)
);
