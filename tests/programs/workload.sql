CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, b REAL);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
INSERT INTO t SELECT i, printf('%x', i * 2654435761 % 65521), i / 7.0 FROM n;
CREATE INDEX by_a ON t (a);
UPDATE t SET b = b * 2 WHERE a LIKE '1%';
DELETE FROM t WHERE id % 9 = 0;
SELECT substr(a, 1, 1), count(*), round(avg(b), 3) FROM t GROUP BY 1 ORDER BY 2 DESC, 1;
SELECT count(*) FROM t AS x JOIN t AS y ON x.a = y.a;
SELECT json_group_array(r) FROM (SELECT rank() OVER (ORDER BY b) AS r FROM t LIMIT 9);
