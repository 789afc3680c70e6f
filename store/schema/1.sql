CREATE TABLE store (id TEXT NOT NULL) STRICT;
INSERT INTO store VALUES (lower(hex(randomblob(8))));

-- What lists and correlation need of a report. Times are seconds since 1970.
CREATE TABLE reports (
	n          INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE, -- SHA-256 of the document
	source     TEXT NOT NULL,
	url        TEXT NOT NULL,
	title      TEXT NOT NULL,
	publisher  TEXT NOT NULL,
	date       INTEGER,
	tlp        TEXT NOT NULL,
	threat     INTEGER NOT NULL,
	analyzed   INTEGER,
	provenance TEXT NOT NULL,        -- JSON
	sketch     BLOB NOT NULL,
	-- These follow the verdicts.
	indicators INTEGER NOT NULL DEFAULT 0,
	techniques INTEGER NOT NULL DEFAULT 0,
	digest     TEXT NOT NULL DEFAULT '',
	revised    INTEGER
) STRICT;
CREATE INDEX reports_by_date ON reports (date DESC, id);
CREATE INDEX reports_by_url ON reports (url) WHERE url != '';

-- The report as it was analysed: JSON in gzip.
CREATE TABLE bodies (
	report INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE,
	body   BLOB NOT NULL
) STRICT;

-- The document last seen at each absolute path or URL.
CREATE TABLE places (place TEXT PRIMARY KEY, id TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX places_by_id ON places (id);

-- Reports that are gone, with the later version of those that were replaced.
CREATE TABLE removed (id TEXT PRIMARY KEY, successor TEXT) STRICT, WITHOUT ROWID;
CREATE INDEX removed_by_successor ON removed (successor);

CREATE TABLE verdicts (
	report  INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	subject TEXT NOT NULL,
	value   TEXT NOT NULL,
	verdict TEXT NOT NULL, -- JSON
	PRIMARY KEY (report, subject, value)
) STRICT, WITHOUT ROWID;

CREATE TABLE exclusions (value TEXT PRIMARY KEY, note TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Analysts' decisions on suggested triples.
CREATE TABLE decisions (
	head     TEXT NOT NULL,
	relation TEXT NOT NULL,
	tail     TEXT NOT NULL,
	decision TEXT NOT NULL,
	PRIMARY KEY (head, relation, tail)
) STRICT, WITHOUT ROWID;

-- The rest is derived from the bodies, verdicts and exclusions.

CREATE TABLE indicators (
	report   INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	value    TEXT NOT NULL,
	type     TEXT NOT NULL,
	host     TEXT, -- sorts next to the other hosts of its domain or network
	rejected INTEGER NOT NULL,
	weak     INTEGER NOT NULL,
	PRIMARY KEY (report, value)
) STRICT, WITHOUT ROWID;
CREATE INDEX indicators_by_value ON indicators (value COLLATE NOCASE, rejected);
CREATE INDEX indicators_by_host ON indicators (host, rejected) WHERE host IS NOT NULL;

-- The techniques, groups, campaigns, malware and tools of each report.
CREATE TABLE mentions (
	report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	id     TEXT NOT NULL,
	type   TEXT NOT NULL,
	name   TEXT NOT NULL,
	count  INTEGER NOT NULL,
	PRIMARY KEY (report, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX mentions_by_id ON mentions (id, type, name);

-- Their ids, names and aliases, folded.
CREATE TABLE names (name TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (name, id)) STRICT, WITHOUT ROWID;

-- The triples that reports state.
CREATE TABLE claims (
	report    INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	head      TEXT NOT NULL,
	relation  TEXT NOT NULL,
	tail      TEXT NOT NULL,
	head_name TEXT NOT NULL,
	tail_name TEXT NOT NULL,
	evidence  TEXT NOT NULL, -- JSON
	PRIMARY KEY (report, head, relation, tail)
) STRICT, WITHOUT ROWID;
CREATE INDEX claims_by_triple ON claims (head, relation, tail);

CREATE VIRTUAL TABLE words USING fts5 (
	title, text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
