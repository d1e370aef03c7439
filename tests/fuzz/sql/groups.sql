SELECT a.k + 1 AS n, count(DISTINCT day), sum(DISTINCT b.k), avg(a.k) FILTER (WHERE a.v <> 'x'), string_agg(a.v, ',' ORDER BY day) FROM a, b WHERE a.k = b.k GROUP BY ALL HAVING count(*) > 0
