ALTER TABLE tasks
    ADD COLUMN after_ids    jsonb, -- the tasks that it waits for
    ADD COLUMN awaits_tasks boolean NOT NULL DEFAULT false,
    ADD COLUMN standing     text;  -- set once another task has waited for it
CREATE INDEX tasks_after ON tasks USING gin (after_ids jsonb_path_ops) WITH (fastupdate = off) WHERE after_ids IS NOT NULL;

ALTER TABLE executions ADD COLUMN awaited jsonb; -- the tasks that it still waits for
CREATE INDEX executions_awaiting ON executions USING gin (awaited jsonb_path_ops) WITH (fastupdate = off) WHERE awaited IS NOT NULL;
