BEGIN TRANSACTION;
CREATE TABLE cycles (
    cycle INTEGER PRIMARY KEY,
    seconds REAL NOT NULL,
    bank_size INTEGER NOT NULL,
    bank_repaired INTEGER NOT NULL,
    rejections TEXT NOT NULL
);
INSERT INTO "cycles" VALUES(1,7.02029600006426335312e-03,5,3,'{"duplicate": 1, "nothing at stake": 12, "wrong move": 10}');
INSERT INTO "cycles" VALUES(2,5.70288900007653865031e-03,10,7,'{"duplicate": 1, "nothing at stake": 2, "wrong move": 8}');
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
INSERT INTO "episodes" VALUES(1,2,'random','O',1.0,'played out','OXO/X.O/XXO');
INSERT INTO "episodes" VALUES(2,1,'random','X',1.0,'played out','X../OX./O.X');
INSERT INTO "episodes" VALUES(2,2,'random','O',0.0,'played out','XXO/.XO/.OX');
CREATE TABLE holds (id INTEGER PRIMARY KEY AUTOINCREMENT, usd REAL NOT NULL, tokens INTEGER NOT NULL);
CREATE TABLE looks (cycle INTEGER PRIMARY KEY, is_end INTEGER NOT NULL, seconds REAL NOT NULL);
INSERT INTO "looks" VALUES(0,0,2.12321699973472277633e-03);
INSERT INTO "looks" VALUES(2,1,1.49107799961711862124e-03);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('plan','{"settings":{"recipe":"default","game":"tictactoe","opponents":["random"],"cycles":2,"games":2,"seed":0,"concurrency":32,"budget":5.0,"max_total_tokens":null,"model":{"name":"local:simulated","base_url":null,"temperature":null,"max_tokens":null,"effort":null,"summaries":false,"cache":true,"cap_field":"max_tokens","reasoning_tokens":16,"constrain":true,"device":"auto","dtype":"auto","pack":true,"trust_remote_code":false,"price":null},"prompt":{"template":"analysis","reasoning":true,"example_reasoning":true},"vote":{"rule":"first-to-k","k":2,"n":3,"attempts":3},"bank":{"examples":1,"keep":"correct","draws":false,"candidates":"all","from_opponents":false,"memory":"cumulative","per_position":3,"max_characters":8000,"match":"nearest","symmetry":true,"prefer_legal":true,"start_from":null},"repair":{"enabled":true,"rounds":8},"critic":{"enabled":false,"template":"critic","model":null},"probe":{"enabled":true,"share":0.2,"split_seed":0,"max_positions":3,"every":4,"samples":1,"final_samples":1},"retry":{"timeout":300.0,"deadline":1800.0,"first_wait":0.5,"max_wait":60.0},"guards":{"unusable":true,"near_perfect":true}},"planned_cycles":2,"opponents":{"random":{"kind":"random","description":"Any legal move.","depth":null,"blunder_rate":0.0,"prompt":"analysis","reasoning":true,"model":null,"vote":null}},"templates":{"analysis":"{# A short free analysis, then the move. -#}\n{{ rules }}\n\n{% for example in examples %}\nA similar position:\n{{ example.position }}\nA good answer:\n{{ example.answer }}\n\n{% endfor %}\n{{ cache_break }}Current position:\n{{ position }}\nLegal moves: {{ legal_moves | join(\", \") }}\n{% if reasoning %}\nEnd your answer with a last line Move: <move>\nIn a brief analysis, which move is best, and why?\n{% else %}\nWhich move is best? Answer with the single line Move: <move>\n{% endif %}\n"},"held_out":["..X/X.X/OO.","..X/O../OXX",".OO/X../.XX","..X/O.O/X..","..O/XOX/X..",".../.O./.XX",".OX/XOX/OX.",".../OXX/..O","..X/XX./O.O","O.X/X../O.X",".../OOX/OXX","..X/XXO/O.O",".../.OX/XOX",".OO/X../XOX",".OX/XO./XXO","..X/O.X/OX.","..X/..O/XOX","..X/XO./OXO","..X/O../O.X",".../..O/OXX",".../..X/OXO","O.X/.../XXO","..O/X../XOX","O.O/..X/X.X",".O./O.X/XOX","O.O/X.X/O.X",".../.O./XOX","..O/.X./X..",".XO/X../OOX","..X/XOO/.X.","..O/X../XXO","..O/OOX/.XX",".OO/X.X/.XO",".../O.X/.X.",".OX/X../.XO","..X/X.O/OXO",".../.XO/OX.",".OX/O../XXO","..O/.X./XXO","..O/.../XOX","..O/OX./XXO","..X/O.O/XOX","..O/..O/XX.","..O/.X./XO.",".OO/XX./O.X",".../.X./.XO","O.X/X.X/XOO","..O/.../XX.","..X/OO./.XX","..X/OXX/OO.",".OX/OOX/XX.",".OX/X../O.X","O.X/XO./XOX",".XX/XO./XOO","..X/OXX/OXO",".OX/X.X/OXO",".../.XO/O.X",".../XOX/O.X","..X/O.O/X.X","..O/X.X/.OX","..X/OXO/O.X",".../.X./OOX",".OO/XOX/XX.",".OX/O.X/XXO",".OX/XO./X.O",".OO/X../XXO","..X/XXO/.OO","..O/O.X/..X",".../.OO/.XX",".OO/OXX/XX.",".OX/XOO/.X.",".OX/XOX/.XO","..O/O.X/XX.","O.O/.../X.X","..O/XO./XXO",".OO/XX./.OX","O.X/X../OOX","..X/O.O/.XX",".OO/X.O/X.X","..X/OOX/OX.",".XO/X.O/OXX",".OO/OX./X.X","..X/XOO/.XO","..O/XOO/XX."],"judge":"exact-minimax/1","versions":{"python":"3.11.7","cotloop":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","openai":"3.77.0","anthropic":"2.25.0","genai-prices":"0.4.2"}}');
INSERT INTO "meta" VALUES('status','["finished", ""]');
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
INSERT INTO "probes" VALUES(2,'XX./..O/.XO','XX./..O/.XO','repair/1/2/3/2',1,0.0,1.0,0.0,0.25);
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
INSERT INTO "samples" VALUES('game/1/2/1/0/0',1,'game','local:simulated','.../.../.X.','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/1/2/1/1/0',1,'game','local:simulated','.../.../.X.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/1/0/2/0',1,'game','local:simulated','.../.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/2/1/2/0',1,'game','local:simulated','.../.../.X.','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/1/1/0/3/0',1,'game','local:simulated','.../.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/2/3/0/0',1,'game','local:simulated','.X./..O/.X.','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/2/3/1/0',1,'game','local:simulated','.X./..O/.X.','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/1/0/4/0',1,'game','local:simulated','.../.../...','ok','b1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b1.
Move: b1');
INSERT INTO "samples" VALUES('game/1/2/3/2/0',1,'game','local:simulated','.X./..O/.X.','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/1/2/0/0',1,'game','local:simulated','.XO/.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/1/2/1/0',1,'game','local:simulated','.XO/.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('game/1/2/5/0/0',1,'game','local:simulated','OX./..O/XX.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/2/5/1/0',1,'game','local:simulated','OX./..O/XX.','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/1/4/0/0',1,'game','local:simulated','XXO/.../O..','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/1/1/4/1/0',1,'game','local:simulated','XXO/.../O..','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/2/5/2/0',1,'game','local:simulated','OX./..O/XX.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/1/4/2/0',1,'game','local:simulated','XXO/.../O..','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/1/2/7/0/0',1,'game','local:simulated','OX./X.O/XXO','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/2/7/1/0',1,'game','local:simulated','OX./X.O/XXO','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('game/1/1/6/0/0',1,'game','local:simulated','XXO/.X./OO.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/1/6/1/0',1,'game','local:simulated','XXO/.X./OO.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('game/1/1/8/0/0',1,'game','local:simulated','XXO/XXO/OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/1/1/8/1/0',1,'game','local:simulated','XXO/XXO/OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/1/1/2/0',1,'repair','local:simulated','.XO/.../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('repair/1/1/6/0',1,'repair','local:simulated','XXO/.X./OO.','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('repair/1/2/3/0',1,'repair','local:simulated','.X./..O/.X.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('repair/1/1/6/1',1,'repair','local:simulated','XXO/.X./OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/1/2/3/1',1,'repair','local:simulated','.X./..O/.X.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/1/2/3/2',1,'repair','local:simulated','.X./..O/.X.','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/2/1/0/0/0',2,'game','local:simulated','.../.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/2/1/0/1/0',2,'game','local:simulated','.../.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/2/2/1/0/0',2,'game','local:simulated','..X/.../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/2/2/1/1/0',2,'game','local:simulated','..X/.../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/2/1/2/0/0',2,'game','local:simulated','X.O/.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/2/1/2/1/0',2,'game','local:simulated','X.O/.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('game/2/2/3/0/0',2,'game','local:simulated','.OX/X../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/2/2/3/1/0',2,'game','local:simulated','.OX/X../...','ok','c2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c2.
Move: c2');
INSERT INTO "samples" VALUES('game/2/1/4/0/0',2,'game','local:simulated','X../.X./OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/2/1/4/1/0',2,'game','local:simulated','X../.X./OO.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/2/2/5/0/0',2,'game','local:simulated','.OX/.XO/.X.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('game/2/2/5/1/0',2,'game','local:simulated','.OX/.XO/.X.','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/2/1/2/0',2,'repair','local:simulated','X.O/.../...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('repair/2/2/1/0',2,'repair','local:simulated','..X/.../...','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('repair/2/2/3/0',2,'repair','local:simulated','.OX/X../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/2/2/5/0',2,'repair','local:simulated','.OX/.XO/.X.','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('repair/2/2/1/1',2,'repair','local:simulated','..X/.../...','ok','c3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c3.
Move: c3');
INSERT INTO "samples" VALUES('repair/2/2/3/1',2,'repair','local:simulated','.OX/X../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('repair/2/2/5/1',2,'repair','local:simulated','.OX/.XO/.X.','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('repair/2/2/1/2',2,'repair','local:simulated','..X/.../...','ok','a2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a2.
Move: a2');
INSERT INTO "samples" VALUES('repair/2/2/5/2',2,'repair','local:simulated','.OX/.XO/.X.','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('repair/2/2/1/3',2,'repair','local:simulated','..X/.../...','ok','a1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a1.
Move: a1');
INSERT INTO "samples" VALUES('repair/2/2/1/4',2,'repair','local:simulated','..X/.../...','ok','a3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like a3.
Move: a3');
INSERT INTO "samples" VALUES('repair/2/2/1/5',2,'repair','local:simulated','..X/.../...','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('probe/2/0/off/0',2,'probe','local:simulated','XX./..O/.XO','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('probe/2/0/on/0',2,'probe','local:simulated','XX./..O/.XO','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('probe/2/1/off/0',2,'probe','local:simulated','OO./X../X.X','ok','b3','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b3.
Move: b3');
INSERT INTO "samples" VALUES('probe/2/1/on/0',2,'probe','local:simulated','OO./X../X.X','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
INSERT INTO "samples" VALUES('probe/2/2/off/0',2,'probe','local:simulated','OO./..X/XX.','ok','c1','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like c1.
Move: c1');
INSERT INTO "samples" VALUES('probe/2/2/on/0',2,'probe','local:simulated','OO./..X/XX.','ok','b2','stop',NULL,100,10,0,0,0,0.001,0,'','I looked at every line and like b2.
Move: b2');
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
INSERT INTO "traces" VALUES('game/1/2/1/1/0','.../.../.X.','c3','game','local:simulated',1,2,1,1,NULL,0,NULL,NULL,'I looked at every line and like c3.');
INSERT INTO "traces" VALUES('repair/1/1/2/0','.XO/.../...','c2','repair','local:simulated',1,1,2,1,NULL,0,NULL,NULL,'I looked at every line and like c2.');
INSERT INTO "traces" VALUES('repair/1/1/6/1','XXO/.X./OO.','c3','repair','local:simulated',1,1,6,1,NULL,0,NULL,NULL,'I looked at every line and like c3.');
INSERT INTO "traces" VALUES('repair/1/2/3/2','.X./..O/.X.','b2','repair','local:simulated',1,2,3,1,NULL,0,NULL,NULL,'I looked at every line and like b2.');
INSERT INTO "traces" VALUES('game/2/1/4/0/0','X../.X./OO.','c3','game','local:simulated',2,1,4,1,1.0,0,NULL,NULL,'I looked at every line and like c3.');
INSERT INTO "traces" VALUES('repair/2/1/2/0','X.O/.../...','a3','repair','local:simulated',2,1,2,1,NULL,0,NULL,NULL,'I looked at every line and like a3.');
INSERT INTO "traces" VALUES('repair/2/2/1/5','..X/.../...','b2','repair','local:simulated',2,2,1,1,NULL,0,NULL,NULL,'I looked at every line and like b2.');
INSERT INTO "traces" VALUES('repair/2/2/3/1','.OX/X../...','b2','repair','local:simulated',2,2,3,1,NULL,0,NULL,NULL,'I looked at every line and like b2.');
INSERT INTO "traces" VALUES('repair/2/2/5/2','.OX/.XO/.X.','a3','repair','local:simulated',2,2,5,1,NULL,0,NULL,NULL,'I looked at every line and like a3.');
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
INSERT INTO "turns" VALUES(1,2,0,0,'.../.../...','.../.../...','b3',1,0,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,1,1,'.../.../.X.','.../.../.X.','c2',0,1,0,0,'','.../.../.X.','absent',0,'[]','[["game/1/2/1/0/0", "c2"], ["game/1/2/1/1/0", "c3"], ["game/1/2/1/2/0", "c2"]]');
INSERT INTO "turns" VALUES(1,2,2,0,'.../..O/.X.','.../..O/.X.','b1',0,1,1,0,'forcing_fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,3,1,'.X./..O/.X.','.../X.X/.O.','a1',0,1,1,0,'block forcing_fork','.X./..O/.X.','absent',0,'[]','[["game/1/2/3/0/0", "c1"], ["game/1/2/3/1/0", "a1"], ["game/1/2/3/2/0", "a1"]]');
INSERT INTO "turns" VALUES(1,2,4,0,'OX./..O/.X.','..O/X.X/.O.','a3',1,1,1,0,'win fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,5,1,'OX./..O/XX.','.O./X.X/O.X','c3',1,0,-1,0,'block','OX./..O/XX.','absent',1,'[]','[["game/1/2/5/0/0", "c3"], ["game/1/2/5/1/0", "b2"], ["game/1/2/5/2/0", "c3"]]');
INSERT INTO "turns" VALUES(1,2,6,0,'OX./..O/XXO','.OO/X.X/O.X','a2',0,1,1,0,'win block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(1,2,7,1,'OX./X.O/XXO','.OO/X.X/OXX','c1',1,0,1,0,'win block','OX./X.O/XXO','absent',1,'[]','[["game/1/2/7/0/0", "c1"], ["game/1/2/7/1/0", "c1"]]');
INSERT INTO "turns" VALUES(2,1,0,1,'.../.../...','.../.../...','c3',1,0,0,0,'','.../.../...','near',1,'["game/1/2/1/1/0"]','[["game/2/1/0/0/0", "c3"], ["game/2/1/0/1/0", "c3"]]');
INSERT INTO "turns" VALUES(2,1,1,0,'.../.../..X','.../.../..X','a3',0,1,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,1,2,1,'.../.../O.X','.../.../O.X','b2',0,1,1,0,'forcing_fork','X.O/.../...','near',0,'["game/1/1/4/1/0"]','[["game/2/1/2/0/0", "b2"], ["game/2/1/2/1/0", "b2"]]');
INSERT INTO "turns" VALUES(2,1,3,0,'.../.X./O.X','.../.X./O.X','a2',0,1,0,0,'block',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,1,4,1,'.../OX./O.X','.../.XO/X.O','a1',1,1,1,0,'win block','X../.X./OO.','near',1,'["repair/1/1/6/1"]','[["game/2/1/4/0/0", "a1"], ["game/2/1/4/1/0", "a1"]]');
INSERT INTO "turns" VALUES(2,2,0,0,'.../.../...','.../.../...','c3',1,0,0,0,'',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,2,1,1,'.../.../..X','.../.../..X','c2',0,1,0,0,'','..X/.../...','near',0,'["repair/1/1/2/0"]','[["game/2/2/1/0/0", "c2"], ["game/2/2/1/1/0", "c2"]]');
INSERT INTO "turns" VALUES(2,2,2,0,'.../..O/..X','.../.../.OX','b1',0,1,1,0,'forcing_fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,2,3,1,'.X./..O/..X','.../..X/XO.','b3',0,1,0,0,'','.OX/X../...','near',0,'["repair/1/1/2/0"]','[["game/2/2/3/0/0", "b3"], ["game/2/2/3/1/0", "b3"]]');
INSERT INTO "turns" VALUES(2,2,4,0,'.X./..O/.OX','.../O.X/XO.','b2',0,1,1,0,'fork',NULL,NULL,NULL,'[]','[]');
INSERT INTO "turns" VALUES(2,2,5,1,'.X./.XO/.OX','.../OXX/XO.','c1',0,1,0,0,'block','.OX/.XO/.X.','near',0,'["game/1/2/1/1/0"]','[["game/2/2/5/0/0", "c1"], ["game/2/2/5/1/0", "c1"]]');
INSERT INTO "turns" VALUES(2,2,6,0,'.XO/.XO/.OX','.../OXX/XOO','a1',1,1,1,0,'win',NULL,NULL,NULL,'[]','[]');
CREATE INDEX samples_by_cycle ON samples (cycle, purpose, cost_usd);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 1;
