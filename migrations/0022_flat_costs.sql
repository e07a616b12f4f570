-- When many jobs are due at once, most wait in a backlog, where workspaces and kinds take turns.
ALTER TABLE jobs
    ADD COLUMN workspace_id typeid NOT NULL DEFAULT '',
    -- The job's place in the backlog, or NULL if it is not in it.
    ADD COLUMN turn         bigint;
UPDATE jobs SET workspace_id = t.workspace_id FROM tasks t WHERE t.id = jobs.subject;
UPDATE jobs SET workspace_id = e.workspace_id FROM executions e WHERE e.id = jobs.subject;
DROP INDEX jobs_due;
CREATE INDEX jobs_due ON jobs (hand_over_at) WHERE turn IS NULL;
CREATE INDEX jobs_backlog ON jobs (turn) WHERE turn IS NOT NULL;

-- A session's diff may be a revision: the files of a whole diff, its base, as later reports have replaced them.
-- It then has no rows in file_diffs. If it is marked as truncated, its inline_end, inline_size and truncated are worked out when it is read.
ALTER TABLE diffs
    ADD COLUMN base_id     typeid,
    ADD COLUMN revision    integer NOT NULL DEFAULT 0,
    -- A base that is no longer wanted for itself goes with its last revision.
    ADD COLUMN is_released boolean NOT NULL DEFAULT false;
CREATE UNIQUE INDEX diffs_revisions ON diffs (base_id, revision) WHERE base_id IS NOT NULL;

-- What a path has been since a revision. The other columns are those of file_diffs, and are NULL for a path that has left the diff.
CREATE TABLE file_revisions (
    base_id     typeid NOT NULL REFERENCES diffs ON DELETE CASCADE,
    revision    integer NOT NULL,
    path        text COLLATE "C" NOT NULL,
    old_path    text COLLATE "C",
    change      text,
    additions   integer,
    deletions   integer,
    is_binary   boolean,
    patch_id    bigint,
    size        bigint,
    head_size   integer,
    inline_size integer,
    truncated   boolean
);
CREATE INDEX file_revisions_path ON file_revisions (base_id, left(path, 500), revision);
CREATE INDEX file_revisions_old_path ON file_revisions (base_id, left(old_path, 500)) WHERE old_path IS NOT NULL;
CREATE INDEX file_revisions_patch ON file_revisions (patch_id);

-- Workspaces, bots and runners are never deleted, and every task is written with ids that have just been read.
-- Checking these keys again cost each run several lookups, and a shared lock on the same few rows.
ALTER TABLE documents DROP CONSTRAINT documents_workspace_id_fkey;
ALTER TABLE tasks DROP CONSTRAINT tasks_workspace_id_fkey;
ALTER TABLE sessions DROP CONSTRAINT sessions_workspace_id_fkey, DROP CONSTRAINT sessions_bot_id_fkey, DROP CONSTRAINT sessions_runner_id_fkey;
ALTER TABLE executions DROP CONSTRAINT executions_bot_id_fkey, DROP CONSTRAINT executions_runner_id_fkey;
