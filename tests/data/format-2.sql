BEGIN TRANSACTION;
CREATE TABLE checks (
    step INTEGER PRIMARY KEY,
    cycle INTEGER NOT NULL,
    stage TEXT NOT NULL,
    greedy REAL NOT NULL,
    sampled REAL NOT NULL
);
CREATE TABLE cycles (
    cycle INTEGER PRIMARY KEY,
    seconds REAL NOT NULL,
    bank_size INTEGER NOT NULL,
    bank_repaired INTEGER NOT NULL,
    rejections TEXT NOT NULL
);
INSERT INTO "cycles" VALUES(1,2.57627279988810187205e-02,4,0,'{"duplicate": 9, "wrong move": 14}');
INSERT INTO "cycles" VALUES(2,2.30889110007410636171e-02,4,0,'{"duplicate": 12, "wrong move": 22}');
CREATE TABLE engine_moves (key TEXT PRIMARY KEY, move TEXT NOT NULL);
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
INSERT INTO "episodes" VALUES(1,1,'n=2,pegs=3,goal=2','solver',0.0,'loop','2,1|| to 2');
INSERT INTO "episodes" VALUES(1,2,'n=2,pegs=3,goal=2','solver',1.0,'solved','||2,1 to 2');
INSERT INTO "episodes" VALUES(2,1,'n=2,pegs=3,goal=2','solver',0.0,'loop','2|1| to 2');
INSERT INTO "episodes" VALUES(2,2,'n=2,pegs=3,goal=2','solver',0.0,'loop','2||1 to 2');
CREATE TABLE holds (id INTEGER PRIMARY KEY AUTOINCREMENT, usd REAL NOT NULL, tokens INTEGER NOT NULL);
CREATE TABLE looks (cycle INTEGER PRIMARY KEY, is_end INTEGER NOT NULL, seconds REAL NOT NULL);
INSERT INTO "looks" VALUES(0,0,1.92579000031400937587e-03);
INSERT INTO "looks" VALUES(2,1,1.90873400060809217393e-03);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('plan','{"settings":{"recipe":"default","game":"hanoi:n=2","opponents":["random","heuristic","minimax"],"cycles":2,"games":2,"seed":0,"concurrency":32,"budget":5.0,"max_total_tokens":null,"model":{"name":"local:simulated","base_url":null,"temperature":null,"max_tokens":null,"effort":null,"summaries":false,"cache":true,"cap_field":"max_tokens","reasoning_tokens":16,"constrain":true,"device":"auto","dtype":"auto","pack":true,"trust_remote_code":false,"price":null},"prompt":{"template":"analysis","reasoning":true,"example_reasoning":true},"vote":{"rule":"first-to-k","k":2,"n":3,"attempts":3},"bank":{"examples":1,"keep":"correct","draws":false,"candidates":"all","from_opponents":false,"memory":"cumulative","per_position":3,"max_characters":8000,"match":"nearest","symmetry":true,"prefer_legal":true,"start_from":null},"repair":{"enabled":true,"rounds":8},"critic":{"enabled":false,"template":"critic","model":null},"probe":{"enabled":true,"share":0.2,"split_seed":0,"max_positions":2,"every":4,"samples":1,"final_samples":1},"judge":{"kind":"auto","depth":null,"nodes":100000,"tolerance":0.1,"stockfish":null},"retry":{"timeout":300.0,"deadline":1800.0,"first_wait":0.5,"max_wait":60.0},"guards":{"unusable":true,"near_perfect":true},"train":{"stages":[],"every":4,"source":null,"teacher":null,"minutes":null,"steps":null,"epochs":2,"weights":"lora","optimiser":"muon","rank":16,"max_gradient_norm":1.0,"micro_tokens":1536,"checkpointing":false,"tracker":null,"sft":{"batch":12,"learning_rate":0.002,"reasoning":"own"},"dpo":{"batch":12,"learning_rate":0.0004,"beta":0.1,"nll":1.0},"rl":{"batch":24,"groups":"position","group":16,"random_starts":0.85,"exploration":0.35,"temperature":1.0,"learning_rate":0.0006,"passes":1,"clip":0.2,"kl":0.0,"standardise":false,"discount":0.99,"gae_lambda":0.95,"value_weight":0.5},"reward":{"judge":1.0,"outcome":1.0,"playouts":0,"step":0.0,"illegal":1.0,"potential":0.0,"custom":[]}}},"planned_cycles":2,"opponents":{},"templates":{"analysis":"{# A short free analysis, then the move. -#}\n{{ rules }}\n\n{% for example in examples %}\nA similar position:\n{{ example.position }}\nA good answer:\n{{ example.answer }}\n\n{% endfor %}\n{{ cache_break }}Current position:\n{{ position }}\nLegal moves: {{ legal_moves | join(\", \") }}\n{% if reasoning %}\nEnd your answer with a last line Move: <move>\nIn a brief analysis, which move is best, and why?\n{% else %}\nWhich move is best? Answer with the single line Move: <move>\n{% endif %}\n"},"held_out":["2,1|3| to 2","|3|2,1 to 2"],"judge":"shortest-path/1","exact":true,"stored_facts":{"rules":"We are solving the Tower of Hanoi. Disks are numbered from 1, the smallest, and each peg is listed from the bottom up. A move takes the top disk of one peg to an empty peg or onto a larger disk; 0-2 takes it from peg 0 to peg 2. Bring every disk to the goal peg in as few moves as possible.","checklist":"Go down this checklist:\n1. Compare the position with the goal, and name what is out of place.\n2. Pick the next thing that must be put right, and what stands in its way.\n3. Choose the legal move that leads there soonest. Do not undo progress, or return to an earlier position.","seats":["solver"],"motifs":["home"],"variants":["n=2,pegs=3,goal=2"]},"versions":{"python":"3.11.7","cotloop":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","peft":"0.22.0","openai":"3.77.0","anthropic":"2.25.0","genai-prices":"0.4.2","chess":"2.1.0","bitbully":"0.0.79"},"schooling":[],"source":null}');
INSERT INTO "meta" VALUES('status','["finished", ""]');
CREATE TABLE mistakes (position TEXT NOT NULL, move TEXT NOT NULL, model TEXT NOT NULL, reasoning TEXT NOT NULL);
CREATE TABLE positions (key TEXT PRIMARY KEY, exact INTEGER NOT NULL, distance INTEGER, details TEXT NOT NULL);
INSERT INTO "positions" VALUES('2,1|| to 2',1,3,'{"verdict": {"value": 1, "move_values": {"0-1": 2, "0-2": 3}, "correct_moves": ["0-1"], "exact": true, "distance": 3, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {}, "description": "Peg 0: 2, 1. Peg 1: empty. Peg 2: empty. Goal: peg 2.", "diagram": "0 | 2 1\n1 |\n2 |\nGoal: peg 2"}');
INSERT INTO "positions" VALUES('2|1| to 2',1,2,'{"verdict": {"value": 1, "move_values": {"0-2": 1, "1-0": 3, "1-2": 3}, "correct_moves": ["0-2"], "exact": true, "distance": 2, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {"home": ["0-2"]}, "description": "Peg 0: 2. Peg 1: 1. Peg 2: empty. Goal: peg 2.", "diagram": "0 | 2\n1 | 1\n2 |\nGoal: peg 2"}');
INSERT INTO "positions" VALUES('2||1 to 2',1,3,'{"verdict": {"value": 1, "move_values": {"0-1": 3, "2-0": 3, "2-1": 2}, "correct_moves": ["2-1"], "exact": true, "distance": 3, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {}, "description": "Peg 0: 2. Peg 1: empty. Peg 2: 1. Goal: peg 2.", "diagram": "0 | 2\n1 |\n2 | 1\nGoal: peg 2"}');
INSERT INTO "positions" VALUES('|1|2 to 2',1,1,'{"verdict": {"value": 1, "move_values": {"1-0": 1, "1-2": 0, "2-0": 2}, "correct_moves": ["1-2"], "exact": true, "distance": 1, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {"home": ["1-2"]}, "description": "Peg 0: empty. Peg 1: 1. Peg 2: 2. Goal: peg 2.", "diagram": "0 |\n1 | 1\n2 | 2\nGoal: peg 2"}');
INSERT INTO "positions" VALUES('1||2 to 2',1,1,'{"verdict": {"value": 1, "move_values": {"0-1": 1, "0-2": 0, "2-1": 2}, "correct_moves": ["0-2"], "exact": true, "distance": 1, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {"home": ["0-2"]}, "description": "Peg 0: 1. Peg 1: empty. Peg 2: 2. Goal: peg 2.", "diagram": "0 | 1\n1 |\n2 | 2\nGoal: peg 2"}');
INSERT INTO "positions" VALUES('||2,1 to 2',1,0,'{"verdict": {"value": 1, "move_values": {}, "correct_moves": [], "exact": true, "distance": 0, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {}, "description": "Peg 0: empty. Peg 1: empty. Peg 2: 2, 1. Goal: peg 2.", "diagram": "0 |\n1 |\n2 | 2 1\nGoal: peg 2"}');
INSERT INTO "positions" VALUES('|2|1 to 2',1,3,'{"verdict": {"value": 1, "move_values": {"1-0": 3, "2-0": 2, "2-1": 3}, "correct_moves": ["2-0"], "exact": true, "distance": 3, "counts_moves": true, "strongest": []}, "to_move": 0, "labels": {}, "motifs": {}, "description": "Peg 0: empty. Peg 1: 2. Peg 2: 1. Goal: peg 2.", "diagram": "0 |\n1 | 2\n2 | 1\nGoal: peg 2"}');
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
INSERT INTO "probes" VALUES(0,'2,1|3| to 2','2,1|3| to 2',NULL,1,1.0,1.0,3.33333333333333314829e-01,3.33333333333333314829e-01);
INSERT INTO "probes" VALUES(0,'|3|2,1 to 2','|3|2,1 to 2',NULL,1,0.0,0.0,3.33333333333333314829e-01,3.33333333333333314829e-01);
INSERT INTO "probes" VALUES(2,'2,1|3| to 2','2,1|3| to 2','game/1/2/5/0/0',1,0.0,0.0,0.0,3.33333333333333314829e-01);
INSERT INTO "probes" VALUES(2,'|3|2,1 to 2','3||2,1 to 2','game/1/2/2/0/0',1,1.0,0.0,0.0,3.33333333333333314829e-01);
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
INSERT INTO "samples" VALUES('probe/0/0/off/0',0,'probe','local:simulated','2,1|3| to 2','ok','1-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-2.
Move: 1-2');
INSERT INTO "samples" VALUES('probe/0/1/off/0',0,'probe','local:simulated','|3|2,1 to 2','ok','2-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-0.
Move: 2-0');
INSERT INTO "samples" VALUES('game/1/1/0/0/0',1,'game','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/1/0/1/0',1,'game','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/2/0/0/0',1,'game','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/2/0/1/0',1,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/1/1/1/0/0',1,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/1/1/1/0',1,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/2/0/2/0',1,'game','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/1/2/0/0',1,'game','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/1/2/1/0',1,'game','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/2/1/0/0',1,'game','local:simulated','2|1| to 2','ok','1-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-2.
Move: 1-2');
INSERT INTO "samples" VALUES('game/1/2/1/1/0',1,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/1/3/0/0',1,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/1/3/1/0',1,'game','local:simulated','2|1| to 2','ok','1-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-2.
Move: 1-2');
INSERT INTO "samples" VALUES('game/1/2/1/2/0',1,'game','local:simulated','2|1| to 2','ok','1-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-2.
Move: 1-2');
INSERT INTO "samples" VALUES('game/1/1/3/2/0',1,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/1/1/3/3/0',1,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/2/2/0/0',1,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/1/2/2/1/0',1,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/1/2/2/2/0',1,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/1/2/3/0/0',1,'game','local:simulated','2|1| to 2','ok','1-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-2.
Move: 1-2');
INSERT INTO "samples" VALUES('game/1/2/3/1/0',1,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/1/2/3/2/0',1,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/1/2/4/0/0',1,'game','local:simulated','|1|2 to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/2/4/1/0',1,'game','local:simulated','|1|2 to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/1/2/5/0/0',1,'game','local:simulated','1||2 to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/1/2/5/1/0',1,'game','local:simulated','1||2 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/1/2/5/2/0',1,'game','local:simulated','1||2 to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/1/0/0/0',2,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/1/0/1/0',2,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/2/0/0/0',2,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/2/0/1/0',2,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/1/1/0/0',2,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/1/1/1/0',2,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/2/1/0/0',2,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/2/1/1/0',2,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/1/1/2/0',2,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/2/1/2/0',2,'game','local:simulated','2||1 to 2','ok','2-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-0.
Move: 2-0');
INSERT INTO "samples" VALUES('game/2/1/2/0/0',2,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/1/2/1/0',2,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/2/1/3/0',2,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/1/3/0/0',2,'game','local:simulated','1||2 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/1/3/1/0',2,'game','local:simulated','1||2 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/2/2/0/0',2,'game','local:simulated','2||1 to 2','ok','2-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-0.
Move: 2-0');
INSERT INTO "samples" VALUES('game/2/2/2/1/0',2,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/1/3/2/0',2,'game','local:simulated','1||2 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/2/2/2/0',2,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/1/4/0/0',2,'game','local:simulated','2|1| to 2','ok','1-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-2.
Move: 1-2');
INSERT INTO "samples" VALUES('game/2/1/4/1/0',2,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/2/2/3/0',2,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/1/4/2/0',2,'game','local:simulated','2|1| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/2/3/0/0',2,'game','local:simulated','2||1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('game/2/2/3/1/0',2,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/1/5/0/0',2,'game','local:simulated','1||2 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/1/5/1/0',2,'game','local:simulated','1||2 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/2/3/2/0',2,'game','local:simulated','2||1 to 2','ok','2-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-1.
Move: 2-1');
INSERT INTO "samples" VALUES('game/2/2/4/0/0',2,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/2/2/4/1/0',2,'game','local:simulated','2|1| to 2','ok','1-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 1-0.
Move: 1-0');
INSERT INTO "samples" VALUES('game/2/2/5/0/0',2,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('game/2/2/5/1/0',2,'game','local:simulated','2,1|| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('repair/2/1/0/0',2,'repair','local:simulated','2,1|| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('repair/2/1/3/0',2,'repair','local:simulated','1||2 to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('probe/2/0/off/0',2,'probe','local:simulated','2,1|3| to 2','ok','0-2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-2.
Move: 0-2');
INSERT INTO "samples" VALUES('probe/2/0/on/0',2,'probe','local:simulated','2,1|3| to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('probe/2/1/off/0',2,'probe','local:simulated','3||2,1 to 2','ok','0-1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 0-1.
Move: 0-1');
INSERT INTO "samples" VALUES('probe/2/1/on/0',2,'probe','local:simulated','3||2,1 to 2','ok','2-0','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like 2-0.
Move: 2-0');
CREATE TABLE steps (
    step INTEGER PRIMARY KEY,
    cycle INTEGER NOT NULL,
    stage TEXT NOT NULL,
    seconds REAL NOT NULL,
    measures TEXT NOT NULL
);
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
INSERT INTO "traces" VALUES('game/1/2/0/0/0','2,1|| to 2','0-1','game','local:simulated',1,2,0,1,1.0,0,NULL,NULL,'I looked at every line and like 0-1.');
INSERT INTO "traces" VALUES('game/1/2/2/0/0','2||1 to 2','2-1','game','local:simulated',1,2,2,1,1.0,0,NULL,NULL,'I looked at every line and like 2-1.');
INSERT INTO "traces" VALUES('game/1/2/3/1/0','2|1| to 2','0-2','game','local:simulated',1,2,3,1,1.0,0,NULL,NULL,'I looked at every line and like 0-2.');
INSERT INTO "traces" VALUES('game/1/2/5/0/0','1||2 to 2','0-2','game','local:simulated',1,2,5,1,1.0,0,NULL,NULL,'I looked at every line and like 0-2.');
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
INSERT INTO "turns" VALUES(1,1,0,1,'2,1|| to 2','2,1|| to 1','0-1',1,1,1,0,'','2,1|| to 2','absent',1,'[]','[["game/1/1/0/0/0", "0-1"], ["game/1/1/0/1/0", "0-1"]]');
INSERT INTO "turns" VALUES(1,1,1,1,'2|1| to 2','1|2| to 2','1-0',0,1,1,0,'home','2|1| to 2','absent',0,'[]','[["game/1/1/1/0/0", "1-0"], ["game/1/1/1/1/0", "1-0"]]');
INSERT INTO "turns" VALUES(1,1,2,1,'2,1|| to 2','2,1|| to 1','0-1',1,1,1,0,'','2,1|| to 2','absent',1,'[]','[["game/1/1/2/0/0", "0-1"], ["game/1/1/2/1/0", "0-1"]]');
INSERT INTO "turns" VALUES(1,1,3,1,'2|1| to 2','1|2| to 2','1-0',0,1,1,0,'home','2|1| to 2','absent',0,'[]','[["game/1/1/3/0/0", "1-0"], ["game/1/1/3/1/0", "1-2"], ["game/1/1/3/2/0", "0-2"], ["game/1/1/3/3/0", "1-0"]]');
INSERT INTO "turns" VALUES(1,2,0,1,'2,1|| to 2','2,1|| to 1','0-1',1,1,1,0,'','2,1|| to 2','absent',1,'[]','[["game/1/2/0/0/0", "0-1"], ["game/1/2/0/1/0", "0-2"], ["game/1/2/0/2/0", "0-1"]]');
INSERT INTO "turns" VALUES(1,2,1,1,'2|1| to 2','1|2| to 2','1-2',0,1,1,0,'home','2|1| to 2','absent',0,'[]','[["game/1/2/1/0/0", "1-2"], ["game/1/2/1/1/0", "1-0"], ["game/1/2/1/2/0", "1-2"]]');
INSERT INTO "turns" VALUES(1,2,2,1,'2||1 to 2','1|2| to 0','2-1',1,1,1,0,'','2||1 to 2','absent',1,'[]','[["game/1/2/2/0/0", "2-1"], ["game/1/2/2/1/0", "0-1"], ["game/1/2/2/2/0", "2-1"]]');
INSERT INTO "turns" VALUES(1,2,3,1,'2|1| to 2','1|2| to 2','0-2',1,1,1,0,'home','2|1| to 2','absent',0,'[]','[["game/1/2/3/0/0", "1-2"], ["game/1/2/3/1/0", "0-2"], ["game/1/2/3/2/0", "0-2"]]');
INSERT INTO "turns" VALUES(1,2,4,1,'|1|2 to 2','1|2| to 1','1-0',0,1,1,0,'home','|1|2 to 2','absent',0,'[]','[["game/1/2/4/0/0", "1-0"], ["game/1/2/4/1/0", "1-0"]]');
INSERT INTO "turns" VALUES(1,2,5,1,'1||2 to 2','1|2| to 1','0-2',1,1,1,0,'home','1||2 to 2','absent',1,'[]','[["game/1/2/5/0/0", "0-2"], ["game/1/2/5/1/0", "2-1"], ["game/1/2/5/2/0", "0-2"]]');
INSERT INTO "turns" VALUES(2,1,0,1,'2,1|| to 2','2,1|| to 1','0-2',0,1,1,0,'','2,1|| to 2','exact',0,'["game/1/2/0/0/0"]','[["game/2/1/0/0/0", "0-2"], ["game/2/1/0/1/0", "0-2"]]');
INSERT INTO "turns" VALUES(2,1,1,1,'2||1 to 2','1|2| to 0','2-1',1,1,1,0,'','2||1 to 2','exact',0,'["game/1/2/2/0/0"]','[["game/2/1/1/0/0", "0-1"], ["game/2/1/1/1/0", "2-1"], ["game/2/1/1/2/0", "2-1"]]');
INSERT INTO "turns" VALUES(2,1,2,1,'2|1| to 2','1|2| to 2','0-2',1,1,1,0,'home','2|1| to 2','exact',1,'["game/1/2/3/1/0"]','[["game/2/1/2/0/0", "0-2"], ["game/2/1/2/1/0", "0-2"]]');
INSERT INTO "turns" VALUES(2,1,3,1,'|1|2 to 2','1|2| to 1','2-0',0,1,1,0,'home','1||2 to 2','symmetry',0,'["game/1/2/5/0/0"]','[["game/2/1/3/0/0", "1-0"], ["game/2/1/3/1/0", "2-0"], ["game/2/1/3/2/0", "2-0"]]');
INSERT INTO "turns" VALUES(2,1,4,1,'2|1| to 2','1|2| to 2','0-2',1,1,1,0,'home','2|1| to 2','exact',0,'["game/1/2/3/1/0"]','[["game/2/1/4/0/0", "1-2"], ["game/2/1/4/1/0", "0-2"], ["game/2/1/4/2/0", "0-2"]]');
INSERT INTO "turns" VALUES(2,1,5,1,'|1|2 to 2','1|2| to 1','2-0',0,1,1,0,'home','1||2 to 2','symmetry',0,'["game/1/2/5/0/0"]','[["game/2/1/5/0/0", "2-0"], ["game/2/1/5/1/0", "2-0"]]');
INSERT INTO "turns" VALUES(2,2,0,1,'2,1|| to 2','2,1|| to 1','0-2',0,1,1,0,'','2,1|| to 2','exact',0,'["game/1/2/0/0/0"]','[["game/2/2/0/0/0", "0-2"], ["game/2/2/0/1/0", "0-2"]]');
INSERT INTO "turns" VALUES(2,2,1,1,'2||1 to 2','1|2| to 0','0-1',0,1,1,0,'','2||1 to 2','exact',0,'["game/1/2/2/0/0"]','[["game/2/2/1/0/0", "0-1"], ["game/2/2/1/1/0", "2-1"], ["game/2/2/1/2/0", "2-0"], ["game/2/2/1/3/0", "0-1"]]');
INSERT INTO "turns" VALUES(2,2,2,1,'|2|1 to 2','1|2| to 0','1-0',0,1,1,0,'','2||1 to 2','symmetry',0,'["game/1/2/2/0/0"]','[["game/2/2/2/0/0", "2-1"], ["game/2/2/2/1/0", "2-0"], ["game/2/2/2/2/0", "1-0"], ["game/2/2/2/3/0", "1-0"]]');
INSERT INTO "turns" VALUES(2,2,3,1,'2||1 to 2','1|2| to 0','2-1',1,1,1,0,'','2||1 to 2','exact',0,'["game/1/2/2/0/0"]','[["game/2/2/3/0/0", "0-1"], ["game/2/2/3/1/0", "2-1"], ["game/2/2/3/2/0", "2-1"]]');
INSERT INTO "turns" VALUES(2,2,4,1,'2|1| to 2','1|2| to 2','1-0',0,1,1,0,'home','2|1| to 2','exact',0,'["game/1/2/3/1/0"]','[["game/2/2/4/0/0", "1-0"], ["game/2/2/4/1/0", "1-0"]]');
INSERT INTO "turns" VALUES(2,2,5,1,'2,1|| to 2','2,1|| to 1','0-2',0,1,1,0,'','2,1|| to 2','exact',0,'["game/1/2/0/0/0"]','[["game/2/2/5/0/0", "0-2"], ["game/2/2/5/1/0", "0-2"]]');
CREATE INDEX samples_by_cycle ON samples (cycle, purpose, cost_usd);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 2;
