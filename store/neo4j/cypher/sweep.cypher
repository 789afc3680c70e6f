MATCH (d:Countermeasure|Mitigation)
WHERE d:Ctimill AND NOT EXISTS { (d)--() }
DELETE d
