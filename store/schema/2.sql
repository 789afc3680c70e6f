-- The tables that are made anew here are then filled from the bodies.
-- Columns called created, modified and time are milliseconds since 1970.

ALTER TABLE store ADD COLUMN clock INTEGER NOT NULL DEFAULT 0;   -- the time of the latest change
ALTER TABLE store ADD COLUMN unwiped INTEGER NOT NULL DEFAULT 0; -- counts removals whose bytes may still be in the file

-- The strictest marking of any copy or earlier version. The column tlp, like date, now follows the verdicts.
ALTER TABLE reports ADD COLUMN marked TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN origin TEXT NOT NULL DEFAULT ''; -- the id of its first version
ALTER TABLE reports ADD COLUMN published INTEGER;               -- its date, or that of its first analysis
ALTER TABLE reports ADD COLUMN created INTEGER;
ALTER TABLE reports ADD COLUMN modified INTEGER;
UPDATE reports SET marked = tlp, origin = id, digest = '';
CREATE INDEX reports_by_origin ON reports (origin);
CREATE INDEX reports_by_source ON reports (source);

-- The earlier versions of reports, each as it was when a later one came.
CREATE TABLE versions (
	id       TEXT NOT NULL UNIQUE,
	report   INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	source   TEXT NOT NULL,
	title    TEXT NOT NULL,
	tlp      TEXT NOT NULL,
	time     INTEGER NOT NULL,
	verdicts TEXT NOT NULL, -- JSON
	body     BLOB NOT NULL
) STRICT;
CREATE INDEX versions_by_report ON versions (report);

UPDATE verdicts SET verdict = json_remove(json_set(verdict, '$.decision', iif(verdict ->> 'accept', 'accepted', 'rejected')), '$.accept');

-- Each change to a report's verdicts, so that it can be undone.
CREATE TABLE changes (
	n      INTEGER PRIMARY KEY AUTOINCREMENT,
	report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	edits  TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX changes_by_report ON changes (report);

-- What a decided triple needs once no report states it. An unknown marking is the strictest.
ALTER TABLE decisions ADD COLUMN head_name TEXT;
ALTER TABLE decisions ADD COLUMN tail_name TEXT;
ALTER TABLE decisions ADD COLUMN tlp TEXT NOT NULL DEFAULT 'red';

-- Each value that is or was an indicator under a marking, over all reports.
CREATE TABLE sightings (
	hash     BLOB NOT NULL,
	tlp      TEXT NOT NULL,
	value    TEXT, -- while a report has it
	reports  INTEGER NOT NULL,
	first    INTEGER,
	last     INTEGER,
	created  INTEGER NOT NULL,
	modified INTEGER NOT NULL,
	revoked  INTEGER NOT NULL DEFAULT 0, -- how often
	PRIMARY KEY (hash, tlp)
) STRICT, WITHOUT ROWID;
CREATE INDEX sightings_by_modified ON sightings (modified);

-- The reports and the reports' indicators that are no longer to be had under a marking.
CREATE TABLE withdrawals (
	origin  TEXT NOT NULL,
	key     TEXT NOT NULL, -- of an indicator, or else the report's id
	report  TEXT NOT NULL,
	tlp     TEXT NOT NULL,
	time    INTEGER NOT NULL,
	created INTEGER,       -- of a report
	hash    BLOB,          -- the rest is of an indicator
	type    TEXT NOT NULL DEFAULT '',
	value   TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (origin, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX withdrawals_by_time ON withdrawals (time);
CREATE INDEX withdrawals_by_report ON withdrawals (report) WHERE hash IS NULL;
INSERT INTO withdrawals (origin, key, report, tlp, time, created) SELECT id, id, id, '', 1000 * unixepoch(), 1000 * unixepoch() FROM removed;

-- The keys of each report's STIX objects, one a line, and each time that a key was gone.
CREATE TABLE records (report INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE, keys TEXT NOT NULL) STRICT;
CREATE TABLE revocations (
	key        TEXT NOT NULL,
	generation INTEGER NOT NULL,
	origin     TEXT NOT NULL,
	tlp        TEXT NOT NULL,
	time       INTEGER NOT NULL,
	type       TEXT NOT NULL,
	value      TEXT NOT NULL,
	PRIMARY KEY (key, generation)
) STRICT, WITHOUT ROWID;
CREATE INDEX revocations_by_origin ON revocations (origin);
CREATE INDEX revocations_by_time ON revocations (time);

-- The rest is derived from the bodies, verdicts and exclusions.

DELETE FROM indicators;
ALTER TABLE indicators ADD COLUMN involved INTEGER NOT NULL DEFAULT 1; -- 0 for a CVE that is only named
ALTER TABLE indicators ADD COLUMN seen INTEGER NOT NULL DEFAULT 0; -- the date that the report gives it
ALTER TABLE indicators ADD COLUMN digest INTEGER NOT NULL DEFAULT 0; -- of what the report says of it

-- Targets join the techniques and entities. The name is the graph's, if it has one.
DELETE FROM mentions;
ALTER TABLE mentions ADD COLUMN involved INTEGER NOT NULL DEFAULT 1;
DROP INDEX mentions_by_id;
CREATE INDEX mentions_by_id ON mentions (id, type, involved);

-- The names that a report gives an entity and the graph does not, folded.
DELETE FROM names;
CREATE TABLE other_names (
	report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
	name   TEXT NOT NULL,
	id     TEXT NOT NULL,
	PRIMARY KEY (report, name, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX other_names_by_name ON other_names (name);

DELETE FROM claims;

-- Words are found by their stems, and prefixes among the words as they are spelt.
DROP TABLE words;
CREATE VIRTUAL TABLE words USING fts5 (
	title, text, file, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE spellings USING fts5 (
	text, content = '', contentless_delete = 1, detail = none, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (spellings, row);

-- The stems that stand for each report's wording: their weights, and an index of them.
CREATE TABLE wordings (report INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE, keywords TEXT NOT NULL) STRICT;
CREATE VIRTUAL TABLE keywords USING fts5 (stems, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
