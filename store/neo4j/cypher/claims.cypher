CALL (row) {
  UNWIND [c IN row.claims WHERE c.relation = '%s'] AS claim
  MATCH (source:Ctimill {key: claim.source})
  MATCH (target:Ctimill {key: claim.target})
  CREATE (source)-[link:%s]->(target)
  SET link = claim.link
}
