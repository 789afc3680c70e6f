UNWIND $keys AS key
MATCH (r:Ctimill {key: key})
SET r.holders = [h IN r.holders WHERE NOT h STARTS WITH $store + '/']
WITH r WHERE r.holders = []
CALL (r) {
  MATCH (r)-[:REFERS_TO|MENTIONS]->(:Ctimill)-[claim {report: r.sha256}]->(:Ctimill)
  DELETE claim
}
CALL (r) { MATCH (r)-[:REFERS_TO|DESCRIBES|MENTIONS|REPORTS_TARGET]->(n:Ctimill) SET n:CtimillStale }
DETACH DELETE r
