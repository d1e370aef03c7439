CREATE VIEW w AS FROM a SEMI JOIN b USING (k); DESCRIBE w; COPY (FROM read_csv('f', names=['a'], types={'a': 'DATE'})) TO 'o/' (PARTITION_BY (a)); RUN 'true' (inputs ['x'])
