UNWIND $keys AS key
MATCH (r:Ctimill {key: key})
SET r.holders = [h IN r.holders WHERE NOT h STARTS WITH $store + '/']
WITH r WHERE r.holders = []
CALL (r) { MATCH (r)-[:REFERS_TO|DESCRIBES|MENTIONS]->(n:Ctimill) SET n:CtimillStale }
DETACH DELETE r
