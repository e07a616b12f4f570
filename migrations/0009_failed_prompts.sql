ALTER TABLE pretasks
    ADD COLUMN failed    boolean NOT NULL DEFAULT false, -- it was started, and did not complete
    ADD COLUMN from_task boolean NOT NULL DEFAULT false; -- an unedited copy of one of its task's own prompts

ALTER TABLE tasks ADD COLUMN schedule_stopped boolean NOT NULL DEFAULT false; -- a stop turned its schedule off

UPDATE pretasks SET failed = true WHERE status = 'PENDING' AND execution_id IS NOT NULL;

UPDATE pretasks SET from_task = true
FROM sessions JOIN tasks ON tasks.id = sessions.task_id CROSS JOIN json_array_elements_text(tasks.initial_pretasks) AS initial (content)
WHERE pretasks.session_id = sessions.id AND pretasks.status <> 'COMPLETED' AND pretasks.content = initial.content;

-- A first or typed prompt that holds its queue goes to the head of that queue, if other prompts wait there.
-- Old sessions in which nothing waits stay as they are.
WITH last_prompts AS (
    SELECT e.* FROM sessions s
    CROSS JOIN LATERAL (SELECT * FROM executions WHERE session_id = s.id AND reverts_id IS NULL ORDER BY position DESC LIMIT 1) e
    WHERE s.hold_reason IN ('FAILED', 'TIMEOUT', 'STOPPED') AND NOT s.in_terminal
        AND EXISTS (SELECT FROM pretasks WHERE session_id = s.id AND status <> 'COMPLETED')
), dropped AS (
    SELECT * FROM last_prompts WHERE pretask_id IS NULL AND status IN ('FAILED', 'TIMEOUT', 'STOPPED')
), moved_back AS (
    UPDATE pretasks SET order_index = order_index + 1 WHERE status <> 'COMPLETED' AND session_id IN (SELECT session_id FROM dropped)
)
INSERT INTO pretasks (id, workspace_id, session_id, execution_id, runs_next, content, order_index, status, created_at, updated_at, failed, from_task)
SELECT 'pretask_' || split_part(d.id, '_', 2), d.workspace_id, d.session_id, d.id, false, coalesce(d.own_prompt, d.prompt),
    (SELECT min(order_index) FROM pretasks WHERE session_id = d.session_id AND status <> 'COMPLETED'),
    'PENDING', d.completed_at, d.completed_at, true, first.version = 1 OR first.trigger <> 'PROMPT'
FROM dropped d JOIN executions first ON first.id = d.first_attempt_id;
