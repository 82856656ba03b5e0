CREATE TABLE IF NOT EXISTS meta (
  identity INTEGER NOT NULL,
  secret BLOB NOT NULL,
  created_at INTEGER NOT NULL,
  boot INTEGER NOT NULL,
  sessions INTEGER NOT NULL,
  last_seq INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS sessions (
  id INTEGER PRIMARY KEY,
  address TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL UNIQUE,
  pid INTEGER,
  pid_start INTEGER,
  pid_boot INTEGER,
  pid_namespace INTEGER,
  revision INTEGER NOT NULL,
  due INTEGER NOT NULL,
  stale_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  reporter TEXT NOT NULL,
  needs_since TEXT NOT NULL,
  commit_id TEXT,
  extra TEXT,
  record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS sessions_due ON sessions (due);
CREATE INDEX IF NOT EXISTS sessions_tie ON sessions (pid, pid_start, pid_boot, pid_namespace) WHERE pid IS NOT NULL;
CREATE TABLE IF NOT EXISTS journal (
  seq INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  bytes_before INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  event TEXT NOT NULL,
  cause TEXT,
  new_needs INTEGER NOT NULL,
  key TEXT,
  record TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS ended (
  id INTEGER PRIMARY KEY,
  key_hash INTEGER NOT NULL UNIQUE,
  at INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS reporters (
  reporter TEXT PRIMARY KEY,
  format INTEGER NOT NULL,
  last_seen INTEGER NOT NULL
) WITHOUT ROWID;
