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
INSERT INTO "cycles" VALUES(1,2.4819207999826176092e-02,6,2,'{"duplicate": 1, "nothing at stake": 26, "wrong move": 15}');
INSERT INTO "cycles" VALUES(2,1.45272920999559573829e-01,11,5,'{"duplicate": 2, "nothing at stake": 6, "wrong move": 8}');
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
INSERT INTO "episodes" VALUES(1,1,'random','X',1.0,'played out','XXO/XXO/OOX');
INSERT INTO "episodes" VALUES(1,2,'heuristic','X',0.5,'played out','XOX/XOO/OXX');
INSERT INTO "episodes" VALUES(1,3,'minimax','X',0.0,'played out','.XX/OOO/XXO');
INSERT INTO "episodes" VALUES(2,1,'random','O',1.0,'played out','O.X/O.X/OX.');
INSERT INTO "episodes" VALUES(2,2,'heuristic','O',0.0,'played out','XX./OXO/.OX');
INSERT INTO "episodes" VALUES(2,3,'minimax','O',0.0,'played out','X.O/XOX/X.O');
CREATE TABLE holds (id INTEGER PRIMARY KEY AUTOINCREMENT, usd REAL NOT NULL, tokens INTEGER NOT NULL);
CREATE TABLE legality_checks (step INTEGER PRIMARY KEY, legality REAL NOT NULL);
CREATE TABLE looks (cycle INTEGER PRIMARY KEY, is_end INTEGER NOT NULL, seconds REAL NOT NULL);
INSERT INTO "looks" VALUES(0,0,5.50291200124775059521e-03);
INSERT INTO "looks" VALUES(2,1,3.97501600309624336659e-03);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('plan','{"settings":{"recipe":"default","game":"tictactoe","opponents":["random","heuristic","minimax"],"cycles":2,"requests":null,"games":1,"seed":0,"predict":[],"concurrency":32,"budget":5.0,"max_total_tokens":null,"model":{"name":"local:simulated","base_url":null,"api_key_env":null,"temperature":null,"max_tokens":null,"effort":null,"summaries":false,"cache":true,"cap_field":"max_tokens","reasoning_tokens":16,"constrain":true,"chat":true,"enable_thinking":null,"load_in_4bit":false,"random_weights":null,"device":"auto","dtype":"auto","pack":true,"trust_remote_code":false,"price":null},"prompt":{"template":"analysis","reasoning":true,"example_reasoning":true,"answer":"move","choices":"legal"},"vote":{"rule":"first-to-k","k":2,"n":3,"attempts":3},"bank":{"examples":1,"keep":"correct","draws":false,"candidates":"all","from_opponents":false,"memory":"cumulative","per_position":3,"max_characters":8000,"match":"nearest","symmetry":true,"prefer_legal":true,"start_from":null},"repair":{"enabled":true,"rounds":8},"critic":{"enabled":false,"template":"critic","model":null},"probe":{"enabled":true,"share":0.2,"split_seed":0,"max_positions":3,"every":4,"samples":1,"final_samples":1},"judge":{"kind":"auto","depth":null,"nodes":100000,"tolerance":0.1,"stockfish":null},"retry":{"timeout":300.0,"deadline":1800.0,"first_wait":0.5,"max_wait":60.0},"guards":{"unusable":true,"near_perfect":true,"lost_log":true},"train":{"stages":[],"every":4,"source":null,"teacher":null,"data":null,"minutes":null,"steps":null,"turns":null,"epochs":2,"schedule":"trapezoid","weight_decay":0.0,"watch":null,"watch_every":20,"weights":"lora","optimiser":"muon","rank":16,"format_weight":0.25,"max_gradient_norm":1.0,"micro_tokens":1536,"checkpointing":false,"tracker":null,"sft":{"batch":12,"learning_rate":0.002,"reasoning":"own"},"dpo":{"batch":12,"learning_rate":0.0004,"beta":0.1,"nll":1.0,"pool":0,"margin":0.0},"rl":{"batch":24,"groups":"position","group":16,"replay":0.5,"random_starts":0.85,"exploration":0.35,"entropy":0.0,"curriculum":0.0,"temperature":1.0,"learning_rate":0.0006,"passes":1,"clip":0.2,"kl":0.0,"standardise":false,"servers":[],"staleness":0,"max_importance_weight":2.0,"discount":0.99,"gae_lambda":0.95,"value_weight":0.5},"reward":{"judge":1.0,"outcome":1.0,"playouts":0,"step":0.0,"illegal":1.0,"potential":0.0,"length":0.0,"proxy":0.0,"custom":[]}}},"planned_cycles":2,"opponents":{"random":{"kind":"random","description":"Any legal move.","depth":null,"elo":null,"nodes":null,"blunder_rate":0.0,"prompt":"analysis","reasoning":true,"model":null,"vote":null},"heuristic":{"kind":"heuristic","description":"A rule of thumb: wins if it can, else blocks or takes material, else any safe move.","depth":null,"elo":null,"nodes":null,"blunder_rate":0.0,"prompt":"analysis","reasoning":true,"model":null,"vote":null},"minimax":{"kind":"minimax","description":"Perfect play where the judge is exact, and else a shallow search. Options: minimax:depth=2,blunder_rate=0.1","depth":null,"elo":null,"nodes":null,"blunder_rate":0.0,"prompt":"analysis","reasoning":true,"model":null,"vote":null}},"templates":{"analysis":"{# A short free analysis, then the move. -#}\n{{ rules }}\n\n{% for example in examples %}\nA similar position{{ \", with \" ~ example.swapped_sides ~ \" swapped\" if example.swapped_sides }}:\n{{ example.position }}\nA good answer:\n{{ example.answer }}\n\n{% endfor %}\n{{ cache_break }}Current position:\n{{ position }}\nLegal moves: {{ legal_moves | join(\", \") }}\n{% if reasoning %}\nEnd your answer with a last line Move: <move>\nIn a brief analysis, which move is best, and why?\n{% else %}\nWhich move is best? Answer with the single line Move: <move>\n{% endif %}\n"},"held_out":["..X/X.X/OO.","..X/O../OXX",".OO/X../.XX","..X/O.O/X..","..O/XOX/X..",".../.O./.XX",".OX/XOX/OX.",".../OXX/..O","..X/XX./O.O","O.X/X../O.X",".../OOX/OXX","..X/XXO/O.O",".../.OX/XOX",".OO/X../XOX",".OX/XO./XXO","..X/O.X/OX.","..X/..O/XOX","..X/XO./OXO","..X/O../O.X",".../..O/OXX",".../..X/OXO","O.X/.../XXO","..O/X../XOX","O.O/..X/X.X",".O./O.X/XOX","O.O/X.X/O.X",".../.O./XOX","..O/.X./X..",".XO/X../OOX","..X/XOO/.X.","..O/X../XXO","..O/OOX/.XX",".OO/X.X/.XO",".../O.X/.X.",".OX/X../.XO","..X/X.O/OXO",".../.XO/OX.",".OX/O../XXO","..O/.X./XXO","..O/.../XOX","..O/OX./XXO","..X/O.O/XOX","..O/..O/XX.","..O/.X./XO.",".OO/XX./O.X",".../.X./.XO","O.X/X.X/XOO","..O/.../XX.","..X/OO./.XX","..X/OXX/OO.",".OX/OOX/XX.",".OX/X../O.X","O.X/XO./XOX",".XX/XO./XOO","..X/OXX/OXO",".OX/X.X/OXO",".../.XO/O.X",".../XOX/O.X","..X/O.O/X.X","..O/X.X/.OX","..X/OXO/O.X",".../.X./OOX",".OO/XOX/XX.",".OX/O.X/XXO",".OX/XO./X.O",".OO/X../XXO","..X/XXO/.OO","..O/O.X/..X",".../.OO/.XX",".OO/OXX/XX.",".OX/XOO/.X.",".OX/XOX/.XO","..O/O.X/XX.","O.O/.../X.X","..O/XO./XXO",".OO/XX./.OX","O.X/X../OOX","..X/O.O/.XX",".OO/X.O/X.X","..X/OOX/OX.",".XO/X.O/OXX",".OO/OX./X.X","..X/XOO/.XO","..O/XOO/XX."],"judge":"exact-minimax/1","exact":true,"stored_facts":{"rules":"We are playing tic-tac-toe. X and O take turns to mark an empty square. Whoever first holds all three squares of a line wins. The lines are a1-b1-c1, a2-b2-c2, a3-b3-c3, a1-a2-a3, b1-b2-b3, c1-c2-c3, a1-b2-c3, c1-b2-a3.","checklist":"A threat is a line that a player could complete with their next move. Go down this checklist and stop at the first step that gives a move:\n1. If you can complete a line, do so.\n2. If your opponent has a threat, block it.\n3. If one move gives you two threats, play it.\n4. Otherwise look at moves that give you one threat. Find your opponent''s forced reply, and see whether you or they could then make two threats.","seats":["X","O"],"motifs":["win","block","fork","forcing_fork"],"variants":["standard"]},"versions":{"python":"3.11.7","cotloop":"0.4.0","torch":"2.13.0+cpu","transformers":"5.27.1","peft":"0.22.0","openai":"3.80.0","anthropic":"2.25.0","genai-prices":"0.4.2","chess":"2.1.1","bitbully":"0.0.79"},"schooling":[],"source":null,"inputs":{},"earlier_urls":{}}');
INSERT INTO "meta" VALUES('awaits_log','false');
INSERT INTO "meta" VALUES('status','["finished", ""]');
CREATE TABLE mistakes (position TEXT NOT NULL, move TEXT NOT NULL, model TEXT NOT NULL, reasoning TEXT NOT NULL);
CREATE TABLE positions (key TEXT PRIMARY KEY, exact INTEGER NOT NULL, distance INTEGER, details TEXT NOT NULL);
INSERT INTO "positions" VALUES('.../.../...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": 0, "a2": 0, "a3": 0, "b1": 0, "b2": 0, "b3": 0, "c1": 0, "c2": 0, "c3": 0}, "correct_moves": ["a1", "a2", "a3", "b1", "b2", "b3", "c1", "c2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {}, "description": "X: none. O: none. X to play.", "diagram": "   a b c\n1  . . .\n2  . . .\n3  . . ."}');
INSERT INTO "positions" VALUES('.X./.../...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": 0, "a2": -1, "a3": -1, "b2": 0, "b3": 0, "c1": 0, "c2": -1, "c3": -1}, "correct_moves": ["a1", "b2", "b3", "c1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: b1. O: none. O to play.", "diagram": "   a b c\n1  . X .\n2  . . .\n3  . . ."}');
INSERT INTO "positions" VALUES('.XO/.../...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": -1, "a3": 0, "b2": 0, "b3": -1, "c2": 0, "c3": 0}, "correct_moves": ["a3", "b2", "c2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {}, "description": "X: b1. O: c1. X to play.", "diagram": "   a b c\n1  . X O\n2  . . .\n3  . . ."}');
INSERT INTO "positions" VALUES('XXO/.../...',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": -1, "a3": -1, "b2": 0, "b3": 0, "c2": 1, "c3": 1}, "correct_moves": ["c2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"forcing_fork": ["c2", "c3"]}, "description": "X: a1, b1. O: c1. O to play.", "diagram": "   a b c\n1  X X O\n2  . . .\n3  . . ."}');
INSERT INTO "positions" VALUES('XXO/.../O..',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": -1, "b2": 1, "b3": -1, "c2": -1, "c3": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"block": ["b2"], "fork": ["b2"]}, "description": "X: a1, b1. O: a3, c1. X to play.", "diagram": "   a b c\n1  X X O\n2  . . .\n3  O . ."}');
INSERT INTO "positions" VALUES('XXO/.X./O..',1,NULL,'{"verdict": {"value": -1, "move_values": {"a2": -1, "b3": -1, "c2": -1, "c3": -1}, "correct_moves": ["a2", "b3", "c2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["b3", "c3"]}, "description": "X: a1, b1, b2. O: a3, c1. O to play.", "diagram": "   a b c\n1  X X O\n2  . X .\n3  O . ."}');
INSERT INTO "positions" VALUES('XXO/.X./OO.',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": -1, "c2": -1, "c3": 1}, "correct_moves": ["c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"win": ["c3"], "block": ["c3"]}, "description": "X: a1, b1, b2. O: a3, b3, c1. X to play.", "diagram": "   a b c\n1  X X O\n2  . X .\n3  O O ."}');
INSERT INTO "positions" VALUES('XXO/XX./OO.',1,NULL,'{"verdict": {"value": 1, "move_values": {"c2": -1, "c3": 1}, "correct_moves": ["c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"win": ["c3"], "block": ["c2", "c3"]}, "description": "X: a1, a2, b1, b2. O: a3, b3, c1. O to play.", "diagram": "   a b c\n1  X X O\n2  X X .\n3  O O ."}');
INSERT INTO "positions" VALUES('XXO/XXO/OO.',1,NULL,'{"verdict": {"value": 1, "move_values": {"c3": 1}, "correct_moves": ["c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"win": ["c3"], "block": ["c3"]}, "description": "X: a1, a2, b1, b2. O: a3, b3, c1, c2. X to play.", "diagram": "   a b c\n1  X X O\n2  X X O\n3  O O ."}');
INSERT INTO "positions" VALUES('XXO/XXO/OOX',1,NULL,'{"verdict": {"value": -1, "move_values": {}, "correct_moves": [], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a1, a2, b1, b2, c3. O: a3, b3, c1, c2. O to play.", "diagram": "   a b c\n1  X X O\n2  X X O\n3  O O X"}');
INSERT INTO "positions" VALUES('X../.../...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a2": -1, "a3": -1, "b1": -1, "b2": 0, "b3": -1, "c1": -1, "c2": -1, "c3": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a1. O: none. O to play.", "diagram": "   a b c\n1  X . .\n2  . . .\n3  . . ."}');
INSERT INTO "positions" VALUES('X../..O/...',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": 0, "a3": 1, "b1": -1, "b2": 1, "b3": 0, "c1": 1, "c3": 0}, "correct_moves": ["a3", "b2", "c1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"forcing_fork": ["a3", "b2", "c1"]}, "description": "X: a1. O: c2. X to play.", "diagram": "   a b c\n1  X . .\n2  . . O\n3  . . ."}');
INSERT INTO "positions" VALUES('X../..O/.X.',1,NULL,'{"verdict": {"value": 0, "move_values": {"a2": -1, "a3": -1, "b1": -1, "b2": 0, "c1": -1, "c3": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a1, b3. O: c2. O to play.", "diagram": "   a b c\n1  X . .\n2  . . O\n3  . X ."}');
INSERT INTO "positions" VALUES('X../..O/OX.',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": -1, "b1": 1, "b2": 1, "c1": 0, "c3": -1}, "correct_moves": ["b1", "b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"fork": ["b1", "b2"]}, "description": "X: a1, b3. O: a3, c2. X to play.", "diagram": "   a b c\n1  X . .\n2  . . O\n3  O X ."}');
INSERT INTO "positions" VALUES('X.X/..O/OX.',1,NULL,'{"verdict": {"value": 0, "move_values": {"a2": -1, "b1": 0, "b2": -1, "c3": -1}, "correct_moves": ["b1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["b1"]}, "description": "X: a1, b3, c1. O: a3, c2. O to play.", "diagram": "   a b c\n1  X . X\n2  . . O\n3  O X ."}');
INSERT INTO "positions" VALUES('XOX/..O/OX.',1,NULL,'{"verdict": {"value": 0, "move_values": {"a2": 0, "b2": 0, "c3": 0}, "correct_moves": ["a2", "b2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {}, "description": "X: a1, b3, c1. O: a3, b1, c2. X to play.", "diagram": "   a b c\n1  X O X\n2  . . O\n3  O X ."}');
INSERT INTO "positions" VALUES('XOX/..O/OXX',1,NULL,'{"verdict": {"value": 0, "move_values": {"a2": -1, "b2": 0}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["b2"]}, "description": "X: a1, b3, c1, c3. O: a3, b1, c2. O to play.", "diagram": "   a b c\n1  X O X\n2  . . O\n3  O X X"}');
INSERT INTO "positions" VALUES('XOX/.OO/OXX',1,NULL,'{"verdict": {"value": 0, "move_values": {"a2": 0}, "correct_moves": ["a2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"block": ["a2"]}, "description": "X: a1, b3, c1, c3. O: a3, b1, b2, c2. X to play.", "diagram": "   a b c\n1  X O X\n2  . O O\n3  O X X"}');
INSERT INTO "positions" VALUES('XOX/XOO/OXX',1,NULL,'{"verdict": {"value": 0, "move_values": {}, "correct_moves": [], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a1, a2, b3, c1, c3. O: a3, b1, b2, c2. O to play.", "diagram": "   a b c\n1  X O X\n2  X O O\n3  O X X"}');
INSERT INTO "positions" VALUES('..X/.../...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": -1, "a3": -1, "b1": -1, "b2": 0, "b3": -1, "c2": -1, "c3": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: c1. O: none. O to play.", "diagram": "   a b c\n1  . . X\n2  . . .\n3  . . ."}');
INSERT INTO "positions" VALUES('..X/.O./...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": 0, "a2": 0, "a3": 0, "b1": 0, "b3": 0, "c2": 0, "c3": 0}, "correct_moves": ["a1", "a2", "a3", "b1", "b3", "c2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {}, "description": "X: c1. O: b2. X to play.", "diagram": "   a b c\n1  . . X\n2  . O .\n3  . . ."}');
INSERT INTO "positions" VALUES('..X/.O./.X.',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": 0, "a3": 0, "b1": -1, "c2": 0, "c3": 0}, "correct_moves": ["a2", "a3", "c2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: b3, c1. O: b2. O to play.", "diagram": "   a b c\n1  . . X\n2  . O .\n3  . X ."}');
INSERT INTO "positions" VALUES('..X/.OO/.X.',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": 0, "a3": -1, "b1": -1, "c3": -1}, "correct_moves": ["a2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"block": ["a2"]}, "description": "X: b3, c1. O: b2, c2. X to play.", "diagram": "   a b c\n1  . . X\n2  . O O\n3  . X ."}');
INSERT INTO "positions" VALUES('..X/.OO/XX.',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": -1, "a2": 1, "b1": -1, "c3": 1}, "correct_moves": ["a2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"win": ["a2"], "block": ["c3"], "fork": ["c3"]}, "description": "X: a3, b3, c1. O: b2, c2. O to play.", "diagram": "   a b c\n1  . . X\n2  . O O\n3  X X ."}');
INSERT INTO "positions" VALUES('..X/.OO/XXO',1,NULL,'{"verdict": {"value": -1, "move_values": {"a1": -1, "a2": -1, "b1": -1}, "correct_moves": ["a1", "a2", "b1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"block": ["a1", "a2"]}, "description": "X: a3, b3, c1. O: b2, c2, c3. X to play.", "diagram": "   a b c\n1  . . X\n2  . O O\n3  X X O"}');
INSERT INTO "positions" VALUES('.XX/.OO/XXO',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 1, "a2": 1}, "correct_moves": ["a1", "a2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"win": ["a1", "a2"], "block": ["a1"]}, "description": "X: a3, b1, b3, c1. O: b2, c2, c3. O to play.", "diagram": "   a b c\n1  . X X\n2  . O O\n3  X X O"}');
INSERT INTO "positions" VALUES('.XX/OOO/XXO',1,NULL,'{"verdict": {"value": -1, "move_values": {}, "correct_moves": [], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {}, "description": "X: a3, b1, b3, c1. O: a2, b2, c2, c3. X to play.", "diagram": "   a b c\n1  . X X\n2  O O O\n3  X X O"}');
INSERT INTO "positions" VALUES('.../..X/...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": 0, "a3": -1, "b1": -1, "b2": 0, "b3": -1, "c1": 0, "c3": 0}, "correct_moves": ["a2", "b2", "c1", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: c2. O: none. O to play.", "diagram": "   a b c\n1  . . .\n2  . . X\n3  . . ."}');
INSERT INTO "positions" VALUES('.../..X/O..',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 0, "a2": -1, "b1": -1, "b2": 0, "b3": -1, "c1": -1, "c3": 1}, "correct_moves": ["c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"forcing_fork": ["c3"]}, "description": "X: c2. O: a3. X to play.", "diagram": "   a b c\n1  . . .\n2  . . X\n3  O . ."}');
INSERT INTO "positions" VALUES('.../..X/OX.',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 1, "a2": -1, "b1": 0, "b2": 0, "c1": -1, "c3": -1}, "correct_moves": ["a1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"forcing_fork": ["a1"]}, "description": "X: b3, c2. O: a3. O to play.", "diagram": "   a b c\n1  . . .\n2  . . X\n3  O X ."}');
INSERT INTO "positions" VALUES('OX./..X/...',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": -1, "a3": 1, "b2": 0, "b3": 0, "c1": -1, "c3": -1}, "correct_moves": ["a3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"forcing_fork": ["a3"]}, "description": "X: b1, c2. O: a1. O to play.", "diagram": "   a b c\n1  O X .\n2  . . X\n3  . . ."}');
INSERT INTO "positions" VALUES('O../..X/OX.',1,NULL,'{"verdict": {"value": -1, "move_values": {"a2": -1, "b1": -1, "b2": -1, "c1": -1, "c3": -1}, "correct_moves": ["a2", "b1", "b2", "c1", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"block": ["a2"]}, "description": "X: b3, c2. O: a1, a3. X to play.", "diagram": "   a b c\n1  O . .\n2  . . X\n3  O X ."}');
INSERT INTO "positions" VALUES('O.X/..X/OX.',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": 1, "b1": -1, "b2": -1, "c3": 1}, "correct_moves": ["a2", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"win": ["a2"], "block": ["c3"], "fork": ["c3"]}, "description": "X: b3, c1, c2. O: a1, a3. O to play.", "diagram": "   a b c\n1  O . X\n2  . . X\n3  O X ."}');
INSERT INTO "positions" VALUES('O.O/..X/XX.',1,NULL,'{"verdict": {"value": 1, "move_values": {"a2": -1, "b1": 1, "b2": -1, "c3": 1}, "correct_moves": ["b1", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"win": ["b1"], "block": ["c3"], "fork": ["c3"]}, "description": "X: a3, b3, c2. O: a1, c1. O to play.", "diagram": "   a b c\n1  O . O\n2  . . X\n3  X X ."}');
INSERT INTO "positions" VALUES('O.X/O.X/OX.',1,NULL,'{"verdict": {"value": -1, "move_values": {}, "correct_moves": [], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {}, "description": "X: b3, c1, c2. O: a1, a2, a3. X to play.", "diagram": "   a b c\n1  O . X\n2  O . X\n3  O X ."}');
INSERT INTO "positions" VALUES('.../.../..X',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": -1, "a3": -1, "b1": -1, "b2": 0, "b3": -1, "c1": -1, "c2": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: c3. O: none. O to play.", "diagram": "   a b c\n1  . . .\n2  . . .\n3  . . X"}');
INSERT INTO "positions" VALUES('.../..O/..X',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 0, "a2": 0, "a3": 1, "b1": 0, "b2": 1, "b3": 1, "c1": 0}, "correct_moves": ["a3", "b2", "b3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"forcing_fork": ["a3", "b2", "b3"]}, "description": "X: c3. O: c2. X to play.", "diagram": "   a b c\n1  . . .\n2  . . O\n3  . . X"}');
INSERT INTO "positions" VALUES('.X./..O/..X',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": -1, "a3": -1, "b2": 0, "b3": -1, "c1": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: b1, c3. O: c2. O to play.", "diagram": "   a b c\n1  . X .\n2  . . O\n3  . . X"}');
INSERT INTO "positions" VALUES('.../..X/XO.',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": -1, "a2": -1, "b1": -1, "b2": 0, "c1": -1, "c3": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a3, c2. O: b3. O to play.", "diagram": "   a b c\n1  . . .\n2  . . X\n3  X O ."}');
INSERT INTO "positions" VALUES('.X./O.O/..X',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": -1, "a3": -1, "b2": 1, "b3": -1, "c1": -1}, "correct_moves": ["b2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"block": ["b2"], "fork": ["b2"]}, "description": "X: b1, c3. O: a2, c2. X to play.", "diagram": "   a b c\n1  . X .\n2  O . O\n3  . . X"}');
INSERT INTO "positions" VALUES('.X./OXO/..X',1,NULL,'{"verdict": {"value": -1, "move_values": {"a1": -1, "a3": -1, "b3": -1, "c1": -1}, "correct_moves": ["a1", "a3", "b3", "c1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["a1", "b3"]}, "description": "X: b1, b2, c3. O: a2, c2. O to play.", "diagram": "   a b c\n1  . X .\n2  O X O\n3  . . X"}');
INSERT INTO "positions" VALUES('.O./.XX/XO.',1,NULL,'{"verdict": {"value": -1, "move_values": {"a1": -1, "a2": -1, "c1": -1, "c3": -1}, "correct_moves": ["a1", "a2", "c1", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["a2", "c1"]}, "description": "X: a3, b2, c2. O: b1, b3. O to play.", "diagram": "   a b c\n1  . O .\n2  . X X\n3  X O ."}');
INSERT INTO "positions" VALUES('.X./OXO/.OX',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 1, "a3": 1, "c1": 1}, "correct_moves": ["a1", "a3", "c1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"win": ["a1"], "fork": ["a3", "c1"]}, "description": "X: b1, b2, c3. O: a2, b3, c2. X to play.", "diagram": "   a b c\n1  . X .\n2  O X O\n3  . O X"}');
INSERT INTO "positions" VALUES('XX./OXO/.OX',1,NULL,'{"verdict": {"value": -1, "move_values": {}, "correct_moves": [], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a1, b1, b2, c3. O: a2, b3, c2. O to play.", "diagram": "   a b c\n1  X X .\n2  O X O\n3  . O X"}');
INSERT INTO "positions" VALUES('.../X../...',1,NULL,'{"verdict": {"value": 0, "move_values": {"a1": 0, "a3": 0, "b1": -1, "b2": 0, "b3": -1, "c1": -1, "c2": 0, "c3": -1}, "correct_moves": ["a1", "a3", "b2", "c2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a2. O: none. O to play.", "diagram": "   a b c\n1  . . .\n2  X . .\n3  . . ."}');
INSERT INTO "positions" VALUES('.../X../..O',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": -1, "a3": 1, "b1": -1, "b2": 0, "b3": -1, "c1": 0, "c2": -1}, "correct_moves": ["a3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"forcing_fork": ["a3"]}, "description": "X: a2. O: c3. X to play.", "diagram": "   a b c\n1  . . .\n2  X . .\n3  . . O"}');
INSERT INTO "positions" VALUES('.../X../X.O',1,NULL,'{"verdict": {"value": -1, "move_values": {"a1": -1, "b1": -1, "b2": -1, "b3": -1, "c1": -1, "c2": -1}, "correct_moves": ["a1", "b1", "b2", "b3", "c1", "c2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["a1"]}, "description": "X: a2, a3. O: c3. O to play.", "diagram": "   a b c\n1  . . .\n2  X . .\n3  X . O"}');
INSERT INTO "positions" VALUES('O.X/..X/...',1,NULL,'{"verdict": {"value": -1, "move_values": {"a2": -1, "a3": -1, "b1": -1, "b2": -1, "b3": -1, "c3": -1}, "correct_moves": ["a2", "a3", "b1", "b2", "b3", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["c3"]}, "description": "X: c1, c2. O: a1. O to play.", "diagram": "   a b c\n1  O . X\n2  . . X\n3  . . ."}');
INSERT INTO "positions" VALUES('..O/X../X.O',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 1, "b1": -1, "b2": -1, "b3": -1, "c2": 1}, "correct_moves": ["a1", "c2"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"win": ["a1"], "block": ["c2"], "fork": ["c2"]}, "description": "X: a2, a3. O: c1, c3. X to play.", "diagram": "   a b c\n1  . . O\n2  X . .\n3  X . O"}');
INSERT INTO "positions" VALUES('..O/X.X/X.O',1,NULL,'{"verdict": {"value": -1, "move_values": {"a1": -1, "b1": -1, "b2": -1, "b3": -1}, "correct_moves": ["a1", "b1", "b2", "b3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["a1", "b2"]}, "description": "X: a2, a3, c2. O: c1, c3. O to play.", "diagram": "   a b c\n1  . . O\n2  X . X\n3  X . O"}');
INSERT INTO "positions" VALUES('O.X/X.X/O..',1,NULL,'{"verdict": {"value": -1, "move_values": {"b1": -1, "b2": -1, "b3": -1, "c3": -1}, "correct_moves": ["b1", "b2", "b3", "c3"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {"block": ["b2", "c3"]}, "description": "X: a2, c1, c2. O: a1, a3. O to play.", "diagram": "   a b c\n1  O . X\n2  X . X\n3  O . ."}');
INSERT INTO "positions" VALUES('..O/XOX/X.O',1,NULL,'{"verdict": {"value": 1, "move_values": {"a1": 1, "b1": -1, "b3": -1}, "correct_moves": ["a1"], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 0, "labels": {}, "motifs": {"win": ["a1"], "block": ["a1"]}, "description": "X: a2, a3, c2. O: b2, c1, c3. X to play.", "diagram": "   a b c\n1  . . O\n2  X O X\n3  X . O"}');
INSERT INTO "positions" VALUES('X.O/XOX/X.O',1,NULL,'{"verdict": {"value": -1, "move_values": {}, "correct_moves": [], "exact": true, "distance": null, "counts_moves": false, "strongest": [], "stable": true}, "to_move": 1, "labels": {}, "motifs": {}, "description": "X: a1, a2, a3, c2. O: b2, c1, c3. O to play.", "diagram": "   a b c\n1  X . O\n2  X O X\n3  X . O"}');
CREATE TABLE probe_positions (position TEXT PRIMARY KEY, unit TEXT NOT NULL, strategies TEXT NOT NULL);
INSERT INTO "probe_positions" VALUES('XX./..O/.XO','..X/X.X/OO.','{"always playing the square on the most lines": 0.0}');
INSERT INTO "probe_positions" VALUES('OO./X../X.X','..X/O../OXX','{"always playing the square on the most lines": 0.0}');
INSERT INTO "probe_positions" VALUES('.XX/X../.OO','.OO/X../.XX','{"always playing the square on the most lines": 0.0}');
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
INSERT INTO "probes" VALUES(0,'XX./..O/.XO','XX./..O/.XO',NULL,1,0.0,0.0,0.25,0.25);
INSERT INTO "probes" VALUES(0,'OO./X../X.X','OO./X../X.X',NULL,1,1.0,1.0,0.5,0.5);
INSERT INTO "probes" VALUES(0,'.XX/X../.OO','.XX/X../.OO',NULL,1,1.0,1.0,0.5,0.5);
INSERT INTO "probes" VALUES(2,'XX./..O/.XO','OO./X.X/..X','game/1/2/2/1/0',1,0.0,1.0,0.0,0.25);
INSERT INTO "probes" VALUES(2,'OO./X../X.X','OO./X../X.X','game/1/1/4/1/0',1,0.0,1.0,0.0,0.5);
INSERT INTO "probes" VALUES(2,'.XX/X../.OO','OO./..X/XX.','game/1/1/4/1/0',1,0.0,1.0,0.0,0.5);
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
INSERT INTO "samples" VALUES('probe/0/0/off/0',0,'probe','local:simulated','XX./..O/.XO','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('probe/0/1/off/0',0,'probe','local:simulated','OO./X../X.X','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('probe/0/2/off/0',0,'probe','local:simulated','.XX/X../.OO','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/1/1/0/0/0',1,'game','local:simulated','.../.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/1/0/1/0',1,'game','local:simulated','.../.../...','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/2/0/0/0',1,'game','local:simulated','.../.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/2/0/1/0',1,'game','local:simulated','.../.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/3/0/0/0',1,'game','local:simulated','.../.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/3/0/1/0',1,'game','local:simulated','.../.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/1/0/2/0',1,'game','local:simulated','.../.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/2/0/2/0',1,'game','local:simulated','.../.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/3/0/2/0',1,'game','local:simulated','.../.../...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/1/1/0/3/0',1,'game','local:simulated','.../.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/2/2/0/0',1,'game','local:simulated','X../..O/...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('game/1/2/2/1/0',1,'game','local:simulated','X../..O/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/1/3/0/3/0',1,'game','local:simulated','.../.../...','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/1/0/4/0',1,'game','local:simulated','.../.../...','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/2/2/2/0',1,'game','local:simulated','X../..O/...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('game/1/3/0/4/0',1,'game','local:simulated','.../.../...','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/1/2/0/0',1,'game','local:simulated','.XO/.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/1/2/1/0',1,'game','local:simulated','.XO/.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/2/4/0/0',1,'game','local:simulated','X../..O/OX.','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/2/4/1/0',1,'game','local:simulated','X../..O/OX.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/3/0/5/0',1,'game','local:simulated','.../.../...','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/1/4/0/0',1,'game','local:simulated','XXO/.../O..','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/1/1/4/1/0',1,'game','local:simulated','XXO/.../O..','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/2/4/2/0',1,'game','local:simulated','X../..O/OX.','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/3/2/0/0',1,'game','local:simulated','..X/.O./...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('game/1/3/2/1/0',1,'game','local:simulated','..X/.O./...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('game/1/1/4/2/0',1,'game','local:simulated','XXO/.../O..','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/2/4/3/0',1,'game','local:simulated','X../..O/OX.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/3/4/0/0',1,'game','local:simulated','..X/.OO/.X.','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/1/3/4/1/0',1,'game','local:simulated','..X/.OO/.X.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/1/6/0/0',1,'game','local:simulated','XXO/.X./OO.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/1/6/1/0',1,'game','local:simulated','XXO/.X./OO.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/2/4/4/0',1,'game','local:simulated','X../..O/OX.','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/3/4/2/0',1,'game','local:simulated','..X/.OO/.X.','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/1/8/0/0',1,'game','local:simulated','XXO/XXO/OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/1/8/1/0',1,'game','local:simulated','XXO/XXO/OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/2/6/0/0',1,'game','local:simulated','XOX/..O/OX.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/2/6/1/0',1,'game','local:simulated','XOX/..O/OX.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/3/4/3/0',1,'game','local:simulated','..X/.OO/.X.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/2/8/0/0',1,'game','local:simulated','XOX/.OO/OXX','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/2/8/1/0',1,'game','local:simulated','XOX/.OO/OXX','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/3/4/4/0',1,'game','local:simulated','..X/.OO/.X.','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/1/3/6/0/0',1,'game','local:simulated','..X/.OO/XXO','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/3/6/1/0',1,'game','local:simulated','..X/.OO/XXO','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/3/6/2/0',1,'game','local:simulated','..X/.OO/XXO','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/3/6/3/0',1,'game','local:simulated','..X/.OO/XXO','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('repair/1/1/2/0',1,'repair','local:simulated','.XO/.../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('repair/1/1/6/0',1,'repair','local:simulated','XXO/.X./OO.','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('repair/1/1/6/1',1,'repair','local:simulated','XXO/.X./OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/2/1/1/0/0',2,'game','local:simulated','.../..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/1/1/1/0',2,'game','local:simulated','.../..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/2/1/0/0',2,'game','local:simulated','..X/.../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/2/2/1/1/0',2,'game','local:simulated','..X/.../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/2/3/1/0/0',2,'game','local:simulated','.../..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/3/1/1/0',2,'game','local:simulated','.../..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/1/3/0/0',2,'game','local:simulated','OX./..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/1/3/1/0',2,'game','local:simulated','OX./..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/2/3/0/0',2,'game','local:simulated','.../..X/XO.','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/2/2/3/1/0',2,'game','local:simulated','.../..X/XO.','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/2/3/3/0/0',2,'game','local:simulated','O.X/..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/3/3/1/0',2,'game','local:simulated','O.X/..X/...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('game/2/1/5/0/0',2,'game','local:simulated','O.O/..X/XX.','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/2/1/5/1/0',2,'game','local:simulated','O.O/..X/XX.','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/2/2/5/0/0',2,'game','local:simulated','.O./.XX/XO.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/2/2/5/1/0',2,'game','local:simulated','.O./.XX/XO.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/2/3/5/0/0',2,'game','local:simulated','O.X/X.X/O..','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/2/3/5/1/0',2,'game','local:simulated','O.X/X.X/O..','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('repair/2/1/1/0',2,'repair','local:simulated','.../..X/...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('repair/2/2/1/0',2,'repair','local:simulated','..X/.../...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('repair/2/2/3/0',2,'repair','local:simulated','.../..X/XO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/2/1/1/1',2,'repair','local:simulated','.../..X/...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/2/2/1/1',2,'repair','local:simulated','..X/.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/2/2/3/1',2,'repair','local:simulated','.../..X/XO.','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('repair/2/2/1/2',2,'repair','local:simulated','..X/.../...','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('repair/2/2/1/3',2,'repair','local:simulated','..X/.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('repair/2/2/1/4',2,'repair','local:simulated','..X/.../...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('repair/2/2/1/5',2,'repair','local:simulated','..X/.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('probe/2/0/off/0',2,'probe','local:simulated','OO./X.X/..X','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('probe/2/0/on/0',2,'probe','local:simulated','OO./X.X/..X','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('probe/2/1/off/0',2,'probe','local:simulated','OO./X../X.X','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('probe/2/1/on/0',2,'probe','local:simulated','OO./X../X.X','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('probe/2/2/off/0',2,'probe','local:simulated','OO./..X/XX.','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('probe/2/2/on/0',2,'probe','local:simulated','OO./..X/XX.','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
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
INSERT INTO "traces" VALUES('game/1/1/4/1/0','XXO/.../O..','b2','game','local:simulated',1,1,4,1,1.0,0,NULL,NULL,'I looked at every line and like b2.');
INSERT INTO "traces" VALUES('game/1/2/2/1/0','X../..O/...','a3','game','local:simulated',1,2,2,1,NULL,0,NULL,NULL,'I looked at every line and like a3.');
INSERT INTO "traces" VALUES('game/1/2/4/0/0','X../..O/OX.','b1','game','local:simulated',1,2,4,1,NULL,0,NULL,NULL,'I looked at every line and like b1.');
INSERT INTO "traces" VALUES('game/1/3/4/3/0','..X/.OO/.X.','a2','game','local:simulated',1,3,4,1,NULL,0,NULL,NULL,'I looked at every line and like a2.');
INSERT INTO "traces" VALUES('repair/1/1/2/0','.XO/.../...','c2','repair','local:simulated',1,1,2,1,NULL,0,NULL,NULL,'I looked at every line and like c2.');
INSERT INTO "traces" VALUES('repair/1/1/6/1','XXO/.X./OO.','c3','repair','local:simulated',1,1,6,1,NULL,0,NULL,NULL,'I looked at every line and like c3.');
INSERT INTO "traces" VALUES('game/2/1/3/0/0','OX./..X/...','a3','game','local:simulated',2,1,3,1,1.0,0,NULL,NULL,'I looked at every line and like a3.');
INSERT INTO "traces" VALUES('game/2/1/5/0/0','O.O/..X/XX.','b1','game','local:simulated',2,1,5,1,1.0,0,NULL,NULL,'I looked at every line and like b1.');
INSERT INTO "traces" VALUES('repair/2/1/1/1','.../..X/...','c3','repair','local:simulated',2,1,1,1,NULL,0,NULL,NULL,'I looked at every line and like c3.');
INSERT INTO "traces" VALUES('repair/2/2/1/5','..X/.../...','b2','repair','local:simulated',2,2,1,1,NULL,0,NULL,NULL,'I looked at every line and like b2.');
INSERT INTO "traces" VALUES('repair/2/2/3/1','.../..X/XO.','b2','repair','local:simulated',2,2,3,1,NULL,0,NULL,NULL,'I looked at every line and like b2.');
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
INSERT INTO "turns" VALUES(1,1,0,1,'.../.../...','.../.../...','b1',1,0,0,0,'','.../.../...','absent',1,'[]','[["game/1/1/0/0/0", "a1"], ["game/1/1/0/1/0", "b1"], ["game/1/1/0/2/0", "c3"], ["game/1/1/0/3/0", "b2"], ["game/1/1/0/4/0", "b1"]]');
INSERT INTO "turns" VALUES(1,1,1,0,'.X./.../...','.../.../.X.','c1',1,1,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,1,2,1,'.XO/.../...','.../.../.XO','a1',0,1,0,0,'','.XO/.../...','absent',0,'[]','[["game/1/1/2/0/0", "a1"], ["game/1/1/2/1/0", "a1"]]');
INSERT INTO "turns" VALUES(1,1,3,0,'XXO/.../...','.../.../OXX','a3',0,1,1,0,'forcing_fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,1,4,1,'XXO/.../O..','..O/.../OXX','b2',1,1,1,0,'block fork','XXO/.../O..','absent',0,'[]','[["game/1/1/4/0/0", "c2"], ["game/1/1/4/1/0", "b2"], ["game/1/1/4/2/0", "b2"]]');
INSERT INTO "turns" VALUES(1,1,5,0,'XXO/.X./O..','..O/.X./OXX','b3',1,0,-1,0,'block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,1,6,1,'XXO/.X./OO.','..O/OXX/O.X','a2',0,1,1,0,'win block','XXO/.X./OO.','absent',0,'[]','[["game/1/1/6/0/0", "a2"], ["game/1/1/6/1/0", "a2"]]');
INSERT INTO "turns" VALUES(1,1,7,0,'XXO/XX./OO.','..O/OXX/OXX','c2',0,1,1,0,'win block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,1,8,1,'XXO/XXO/OO.','.OO/OXX/OXX','c3',1,0,1,0,'win block','XXO/XXO/OO.','absent',1,'[]','[["game/1/1/8/0/0", "c3"], ["game/1/1/8/1/0", "c3"]]');
INSERT INTO "turns" VALUES(1,2,0,1,'.../.../...','.../.../...','a1',1,0,0,0,'','.../.../...','absent',1,'[]','[["game/1/2/0/0/0", "a1"], ["game/1/2/0/1/0", "b2"], ["game/1/2/0/2/0", "a1"]]');
INSERT INTO "turns" VALUES(1,2,1,0,'X../.../...','.../.../..X','c2',0,1,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,2,1,'X../..O/...','.../..O/X..','b3',0,1,1,0,'forcing_fork','X../..O/...','absent',0,'[]','[["game/1/2/2/0/0", "b3"], ["game/1/2/2/1/0", "a3"], ["game/1/2/2/2/0", "b3"]]');
INSERT INTO "turns" VALUES(1,2,3,0,'X../..O/.X.','..X/O../.X.','a3',0,1,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,4,1,'X../..O/OX.','..X/O../.XO','c1',0,1,1,0,'fork','X../..O/OX.','absent',1,'[]','[["game/1/2/4/0/0", "b1"], ["game/1/2/4/1/0", "a2"], ["game/1/2/4/2/0", "c1"], ["game/1/2/4/3/0", "c3"], ["game/1/2/4/4/0", "c1"]]');
INSERT INTO "turns" VALUES(1,2,5,0,'X.X/..O/OX.','.OX/X../O.X','b1',1,1,0,1,'block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,6,1,'XOX/..O/OX.','.OX/X.O/O.X','c3',1,0,0,0,'','XOX/..O/OX.','absent',1,'[]','[["game/1/2/6/0/0", "c3"], ["game/1/2/6/1/0", "c3"]]');
INSERT INTO "turns" VALUES(1,2,7,0,'XOX/..O/OXX','O.X/X.O/XOX','b2',1,1,0,0,'block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,8,1,'XOX/.OO/OXX','O.X/XOO/XOX','a2',1,0,0,0,'block','XOX/.OO/OXX','absent',1,'[]','[["game/1/2/8/0/0", "a2"], ["game/1/2/8/1/0", "a2"]]');
INSERT INTO "turns" VALUES(1,3,0,1,'.../.../...','.../.../...','c1',1,0,0,0,'','.../.../...','absent',1,'[]','[["game/1/3/0/0/0", "c3"], ["game/1/3/0/1/0", "a1"], ["game/1/3/0/2/0", "a3"], ["game/1/3/0/3/0", "b1"], ["game/1/3/0/4/0", "c1"], ["game/1/3/0/5/0", "c1"]]');
INSERT INTO "turns" VALUES(1,3,1,0,'..X/.../...','.../.../..X','b2',1,1,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,3,2,1,'..X/.O./...','.../.O./..X','b3',1,0,0,0,'','..X/.O./...','absent',1,'[]','[["game/1/3/2/0/0", "b3"], ["game/1/3/2/1/0", "b3"]]');
INSERT INTO "turns" VALUES(1,3,3,0,'..X/.O./.X.','.../.OX/X..','c2',1,1,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,3,4,1,'..X/.OO/.X.','.../.OX/XO.','a3',0,1,0,0,'block','..X/.OO/.X.','absent',0,'[]','[["game/1/3/4/0/0", "a3"], ["game/1/3/4/1/0", "c3"], ["game/1/3/4/2/0", "b1"], ["game/1/3/4/3/0", "a2"], ["game/1/3/4/4/0", "a3"]]');
INSERT INTO "turns" VALUES(1,3,5,0,'..X/.OO/XX.','..X/.OO/XX.','c3',1,1,1,0,'win block fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,3,6,1,'..X/.OO/XXO','..X/.OO/XXO','b1',1,0,-1,0,'block','..X/.OO/XXO','absent',1,'[]','[["game/1/3/6/0/0", "a2"], ["game/1/3/6/1/0", "a1"], ["game/1/3/6/2/0", "b1"], ["game/1/3/6/3/0", "b1"]]');
INSERT INTO "turns" VALUES(1,3,7,0,'.XX/.OO/XXO','..X/XOX/XOO','a2',1,0,1,0,'win block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,1,0,0,'.../.../...','.../.../...','c2',1,0,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,1,1,1,'.../..X/...','.../.../.X.','a3',0,1,0,0,'','.../..X/...','near',0,'["game/1/2/2/1/0"]','[["game/2/1/1/0/0", "a3"], ["game/2/1/1/1/0", "a3"]]');
INSERT INTO "turns" VALUES(2,1,2,0,'.../..X/O..','.../..X/O..','b3',0,1,1,0,'forcing_fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,1,3,1,'.../..X/OX.','.../..X/OX.','a1',1,1,1,0,'forcing_fork','OX./..X/...','near',1,'["game/1/2/2/1/0"]','[["game/2/1/3/0/0", "a1"], ["game/2/1/3/1/0", "a1"]]');
INSERT INTO "turns" VALUES(2,1,4,0,'O../..X/OX.','..O/X../.XO','c1',1,0,-1,0,'block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,1,5,1,'O.X/..X/OX.','.XO/X../X.O','a2',1,1,1,0,'win block fork','O.O/..X/XX.','near',1,'["game/1/2/4/0/0"]','[["game/2/1/5/0/0", "a2"], ["game/2/1/5/1/0", "a2"]]');
INSERT INTO "turns" VALUES(2,2,0,0,'.../.../...','.../.../...','c3',1,0,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,2,1,1,'.../.../..X','.../.../..X','c2',0,1,0,0,'','..X/.../...','near',0,'["repair/1/1/2/0"]','[["game/2/2/1/0/0", "c2"], ["game/2/2/1/1/0", "c2"]]');
INSERT INTO "turns" VALUES(2,2,2,0,'.../..O/..X','.../.../.OX','b1',0,1,1,0,'forcing_fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,2,3,1,'.X./..O/..X','.../..X/XO.','a2',0,1,0,0,'','.../..X/XO.','near',0,'["game/1/2/4/0/0"]','[["game/2/2/3/0/0", "a2"], ["game/2/2/3/1/0", "a2"]]');
INSERT INTO "turns" VALUES(2,2,4,0,'.X./O.O/..X','..X/O.O/.X.','b2',1,1,1,0,'block fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,2,5,1,'.X./OXO/..X','..X/OXO/.X.','b3',1,0,-1,0,'block','.O./.XX/XO.','near',1,'["game/1/3/4/3/0"]','[["game/2/2/5/0/0", "b3"], ["game/2/2/5/1/0", "b3"]]');
INSERT INTO "turns" VALUES(2,2,6,0,'.X./OXO/.OX','.O./OXX/XO.','a1',1,0,1,0,'win fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,3,0,0,'.../.../...','.../.../...','a2',1,0,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,3,1,1,'.../X../...','.../.../.X.','c3',0,1,0,0,'','.../..X/...','near',0,'["game/1/2/2/1/0"]','[["game/2/3/1/0/0", "c3"], ["game/2/3/1/1/0", "c3"]]');
INSERT INTO "turns" VALUES(2,3,2,0,'.../X../..O','.../..X/O..','a3',1,1,1,0,'forcing_fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,3,3,1,'.../X../X.O','.../..X/O.X','c1',1,0,-1,0,'block','O.X/..X/...','near',1,'["game/1/2/2/1/0"]','[["game/2/3/3/0/0", "c1"], ["game/2/3/3/1/0", "c1"]]');
INSERT INTO "turns" VALUES(2,3,4,0,'..O/X../X.O','..O/X../X.O','c2',1,1,1,0,'win block fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,3,5,1,'..O/X.X/X.O','..O/X.X/X.O','b2',1,0,-1,0,'block','O.X/X.X/O..','near',1,'["game/1/1/4/1/0"]','[["game/2/3/5/0/0", "b2"], ["game/2/3/5/1/0", "b2"]]');
INSERT INTO "turns" VALUES(2,3,6,0,'..O/XOX/X.O','..O/XOX/X.O','a1',1,1,1,0,'win block',NULL,NULL,NULL,'[]','[]');
CREATE INDEX samples_by_cycle ON samples (cycle, purpose, cost_usd);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 4;
