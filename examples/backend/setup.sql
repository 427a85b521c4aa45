-- What the example needs, to be run by a superuser.
CREATE EXTENSION IF NOT EXISTS matchmake;

SELECT matchmake.create_queue('doubles', '{
    "teams": 2, "team_size": 2, "policy": "rules", "max_latency": 80,
    "accept_within": 15, "claims": true, "backfill": 300, "result_within": 3600
}');

CREATE ROLE example_backend LOGIN;
SELECT matchmake.grant_access('example_backend', 'backend');
SELECT matchmake.start();
