UNWIND $defenses AS row
MERGE (d:Ctimill {key: row.key})
SET d:$(row.label), d += row.properties
WITH count(*) AS defenses
UNWIND $techniques AS row
MERGE (t:Ctimill {key: row.key})
WITH t, row WHERE coalesce(t.digest, '') <> row.digest
SET t:Technique:CtimillStale, t += row.properties, t.digest = row.digest
WITH t, row
CALL (t) { MATCH (t)<-[old:COUNTERS|MITIGATES]-(:Ctimill) DELETE old }
CALL (t, row) {
  UNWIND row.countermeasures AS defense
  MATCH (d:Ctimill {key: defense.key})
  CREATE (d)-[:COUNTERS {artifacts: defense.artifacts}]->(t)
}
CALL (t, row) {
  UNWIND row.mitigations AS defense
  MATCH (d:Ctimill {key: defense.key})
  CREATE (d)-[:MITIGATES]->(t)
}
WITH count(*) AS techniques
UNWIND $reports AS row
MERGE (r:Ctimill {key: row.key})
SET r:Report, r.holders = [h IN coalesce(r.holders, []) WHERE NOT h STARTS WITH $store + '/'] + [$store + '/' + row.version]
WITH r, row
WHERE coalesce(r.version, '') <> row.version AND all(h IN r.holders WHERE split(h, '/')[1] <= row.version)
CALL (r) {
  MATCH (r)-[:REFERS_TO|MENTIONS]->(:Ctimill)-[claim {report: r.sha256}]->(:Ctimill)
  DELETE claim
}
CALL (r) {
  MATCH (r)-[old:REFERS_TO|DESCRIBES|MENTIONS|REPORTS_TARGET]->(n:Ctimill)
  SET n:CtimillStale
  DELETE old
}
CALL (r, row) {
  REMOVE r:$(coalesce(r.labels, []))
  SET r:$(row.properties.labels), r += row.properties, r.version = row.version,
    r.published = datetime(row.published), r.created = datetime(row.analyzed), r.modified = datetime(row.analyzed)
}
CALL (r, row) {
  UNWIND row.values AS value
  MERGE (n:Ctimill {key: value.key})
  ON CREATE SET n:$(value.label), n += value.properties
  SET n:CtimillStale
  CREATE (r)-[link:REFERS_TO]->(n)
  SET link = value.link, link.last_seen = datetime(value.seen), link.valid_until = datetime(value.until)
}
CALL (r, row) {
  UNWIND row.entities AS entity
  MERGE (n:Ctimill {key: entity.key})
  SET n:$(entity.label), n += entity.properties
  CREATE (r)-[link:MENTIONS]->(n)
  SET link = entity.link
}
CALL (r, row) {
  UNWIND row.targets AS target
  MERGE (n:Ctimill {key: target.key})
  SET n:$(target.label), n += target.properties
  CREATE (r)-[link:REPORTS_TARGET]->(n)
  SET link = target.link
}
CALL (r, row) {
  UNWIND row.techniques AS technique
  MATCH (n:Ctimill {key: technique.key})
  CREATE (r)-[link:DESCRIBES]->(n)
  SET link = technique.link
}
