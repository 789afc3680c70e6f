UNWIND $clusters AS row
MERGE (c:Ctimill {key: row.key})
SET c:`Potential-threat-group`, c += row.properties
WITH c, row
CALL (c) { MATCH (c)-[old:RESPONSIBLE_FOR]->(:Ctimill) DELETE old }
UNWIND row.members AS key
MATCH (m:Ctimill {key: key})
CALL (m) { MATCH (m)<-[old:RESPONSIBLE_FOR]-(:Ctimill) DELETE old }
CREATE (c)-[:RESPONSIBLE_FOR]->(m)
