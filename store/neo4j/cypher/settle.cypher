MATCH (n:CtimillStale)
WITH n LIMIT $limit
REMOVE n:CtimillStale
WITH n
CALL (n) {
  WITH n WHERE n:Indicator
  OPTIONAL MATCH (n)<-[link:REFERS_TO]-(r:Ctimill)
  WITH n, link, r ORDER BY r.strictness, r.tlp, r.published DESC, r.key
  WITH n, head(collect(r)) AS newest, collect({link: link, report: r}) AS sightings
  WITH n, newest, [s IN sightings WHERE coalesce(s.report.tlp, '') = coalesce(newest.tlp, '')] AS sightings
  UNWIND sightings AS s
  WITH n, newest, head(sightings).link AS best, s
  WITH n, newest, best, min(coalesce(s.link.last_seen, s.report.published)) AS from, max(s.link.valid_until) AS until,
    min(s.report.created) AS created, max(s.report.modified) AS modified, collect(DISTINCT s.link.labels) AS lists
  CALL (lists) { UNWIND lists AS list UNWIND list AS label WITH DISTINCT label ORDER BY label RETURN collect(label) AS labels }
  REMOVE n:$(coalesce(n.labels, []))
  SET n:$(labels), n.labels = labels, n.id = best.id, n.tlp = newest.tlp,
    n.description = trim(best.evidence + '\n\n' + newest.summary),
    n.valid_from = from, n.valid_until = until, n.created = created, n.modified = modified
}
WITH n WHERE NOT EXISTS { (n)<-[:REFERS_TO|DESCRIBES|MENTIONS|REPORTS_TARGET]-(:Ctimill) }
REMOVE n.digest
WITH n
CALL (n) { MATCH (n)<-[old:COUNTERS|MITIGATES]-(:Ctimill) DELETE old }
WITH n WHERE NOT EXISTS { (n)--() }
DELETE n
