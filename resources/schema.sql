-- The project file. docs/project-format.md explains it.

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, group_id INTEGER, uuid TEXT NOT NULL,
  name TEXT, measurement TEXT, status TEXT NOT NULL,
  started INTEGER, wall INTEGER, user INTEGER, system INTEGER,
  exit_code INTEGER, exit_signal INTEGER, samples INTEGER, lost INTEGER, truncated INTEGER,
  command TEXT, directory TEXT, specification TEXT,
  host TEXT, kernel TEXT, architecture TEXT, processor TEXT, cpus INTEGER, other_work INTEGER,
  git_commit TEXT, pair TEXT, merged INTEGER, note TEXT, folder TEXT, baseline INTEGER, version TEXT,
  rank INTEGER, turns INTEGER
);

CREATE TABLE folders (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE specifications (name TEXT PRIMARY KEY, text TEXT NOT NULL) WITHOUT ROWID;

-- In these tables, id counts from 0 within a run.
CREATE TABLE metrics (
  run INTEGER, id INTEGER, name TEXT, unit TEXT, source TEXT, period INTEGER, part_of INTEGER,
  callers TEXT, merged INTEGER,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE processes (
  run INTEGER, id INTEGER, pid INTEGER, ppid INTEGER, parent INTEGER, origin TEXT,
  name TEXT, executable TEXT, command TEXT,
  start INTEGER, "end" INTEGER, exit_code INTEGER, exit_signal INTEGER, rank INTEGER, host TEXT,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE threads (
  run INTEGER, id INTEGER, tid INTEGER, process INTEGER, name TEXT, start INTEGER, "end" INTEGER,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE modules (
  run INTEGER, id INTEGER, kind TEXT, name TEXT, path TEXT, build_id TEXT, modified INTEGER,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE diagnostics (
  run INTEGER, id INTEGER, code TEXT, severity TEXT, message TEXT, remedy TEXT,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE objects (
  run INTEGER, id INTEGER, kind TEXT, name TEXT,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE figures (
  run INTEGER, id INTEGER, section TEXT, name TEXT, title TEXT, unit TEXT, source TEXT,
  value INTEGER, count INTEGER, is_level INTEGER, reason TEXT, scaled_from INTEGER,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE gauges (
  run INTEGER, id INTEGER, name TEXT, title TEXT, unit TEXT, source TEXT,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE sources (
  run INTEGER, id INTEGER, file INTEGER, state TEXT, blob TEXT,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE code (
  run INTEGER, id INTEGER, module INTEGER, address INTEGER, size INTEGER, blob TEXT,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TABLE chunks (
  run INTEGER, id INTEGER, section TEXT NOT NULL, data BLOB NOT NULL,
  PRIMARY KEY (run, id)
);

CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
