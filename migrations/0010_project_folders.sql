-- The folders behind a runner's projects.
ALTER TABLE runners ADD COLUMN folders json;

-- The folder that work is bound to: its key, the runner that has it, and the repository that it is a checkout of.
ALTER TABLE tasks
    ADD COLUMN folder_key        text,
    ADD COLUMN folder_runner_id  typeid,
    ADD COLUMN folder_repository text,
    ADD COLUMN bound_project     text; -- the folder's project, also if the task names none
ALTER TABLE sessions
    ADD COLUMN folder_key        text,
    ADD COLUMN folder_runner_id  typeid,
    ADD COLUMN folder_repository text,
    ADD COLUMN creator_id        typeid;
ALTER TABLE executions
    ADD COLUMN folder_key        text,
    ADD COLUMN folder_runner_id  typeid,
    ADD COLUMN folder_repository text,
    ADD COLUMN keeps_folder      boolean NOT NULL DEFAULT false; -- it follows its session's last prompt at once

CREATE INDEX executions_keeping ON executions (bot_id) WHERE keeps_folder AND started_at IS NULL AND completed_at IS NULL;
CREATE INDEX sessions_creator ON sessions (creator_id, position);

UPDATE sessions SET creator_id = tasks.creator_id FROM tasks WHERE tasks.id = sessions.task_id;

-- A task that names no project keeps the one in which it last ran, or else the only one that its bot's runners offer.
UPDATE tasks SET bound_project = coalesce(
    (SELECT project FROM sessions WHERE task_id = tasks.id AND bot_id = tasks.bot_id AND runner_id IS NOT NULL ORDER BY position DESC LIMIT 1),
    (SELECT min(name) FROM runners, json_array_elements_text(projects) AS name WHERE bot_id = tasks.bot_id HAVING count(DISTINCT name) = 1))
WHERE project IS NULL;
