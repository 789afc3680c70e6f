UNWIND $clusters AS row
MERGE (c:Ctimill {key: row.key})
SET c:Event, c += row.properties
WITH c, row
CALL (c) { MATCH (c)<-[old:RELATED_TO|RESPONSIBLE_FOR]-(:Ctimill) DELETE old }
UNWIND row.members AS key
MATCH (m:Ctimill {key: key})
CALL (m) { MATCH (m)-[old:RELATED_TO]->(:Ctimill:Event) DELETE old }
CREATE (m)-[:RELATED_TO]->(c)
