-- What became of another program's own message about a run. truecron's are in the outbox.
CREATE TABLE audited_deliveries (
    run_id  TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    channel TEXT NOT NULL,
    state   TEXT NOT NULL,
    error   TEXT,
    kind    TEXT NOT NULL,
    PRIMARY KEY (run_id, channel)
);
