CREATE TABLE IF NOT EXISTS delivered (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS boots (boot INTEGER NOT NULL, machine INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS history (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL,
  address TEXT NOT NULL,
  hooks_key TEXT,
  forget_at INTEGER NOT NULL,
  is_unseen INTEGER NOT NULL,
  has_died INTEGER NOT NULL,
  ending TEXT NOT NULL,
  pid INTEGER,
  revision INTEGER NOT NULL,
  timing TEXT NOT NULL,
  label TEXT,
  extra TEXT,
  record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS history_due ON history (forget_at);
CREATE INDEX IF NOT EXISTS history_unseen ON history (hooks_key) WHERE is_unseen;
