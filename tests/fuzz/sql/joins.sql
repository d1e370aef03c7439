SELECT /*+ MAPJOIN(b) */ a.* EXCLUDE (v), b.who.name, tags[1] FROM a FULL JOIN b USING (k) LEFT JOIN a c ON c.k <=> a.k AND c.day > '2024-01-01' ORDER BY 1 DESC NULLS FIRST LIMIT 3 OFFSET 1
