-- Cleans a year's insurance claims, joins them to their policies, and finds the largest in each
-- state. From this folder:
--
--     tenon run claims.sql --set year=2024 --set top=2

-- The monthly exports overlap, spell the status in any case, and have NA for an unknown amount.
CREATE VIEW exported AS SELECT * FROM read_csv('raw/${year}-*.csv', nullstr='NA');

COPY (
    SELECT DISTINCT claim_id, policy_id, filed, amount
    FROM exported
    WHERE lower(status) = 'approved' AND amount > 0
) TO 'out/${year}/clean.csv';

COPY (
    SELECT claim_id, holder, state, filed, amount
    FROM 'out/${year}/clean.csv' JOIN 'policies.csv' USING (policy_id)
) TO 'out/${year}/by_state/' (PARTITION_BY (state));

-- This needs only the clean claims, so it runs beside the join.
COPY (
    SELECT * FROM 'out/${year}/clean.csv' ANTI JOIN 'policies.csv' USING (policy_id)
) TO 'out/${year}/without_policy.csv';

COPY (
    SELECT state, claim_id, holder, amount
    FROM 'out/${year}/by_state/'
    QUALIFY row_number() OVER (PARTITION BY state ORDER BY amount DESC, claim_id) <= ${top}
    ORDER BY state, amount DESC, claim_id
) TO 'out/${year}/top_claims.csv';

RUN 'tar -czf out/${year}/report.tar.gz -C out/${year} top_claims.csv without_policy.csv' (
    INPUTS ['out/${year}/top_claims.csv', 'out/${year}/without_policy.csv'],
    OUTPUTS ['out/${year}/report.tar.gz'],
    TIMEOUT 60
);
