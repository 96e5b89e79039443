-- When each schedule that a job has given up began, so that the spell before it is no gap.
CREATE TABLE former_anchors (
    job_id TEXT NOT NULL,
    anchor BIGINT NOT NULL,
    PRIMARY KEY (job_id, anchor)
);
