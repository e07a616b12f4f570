ALTER TABLE webhooks
    ADD COLUMN announced      json, -- the causes that Slack has been told about, and that may still last
    ADD COLUMN digest         json, -- its time and zone; null if it gets none
    ADD COLUMN digest_due_at  timestamptz,
    ADD COLUMN digest_since   timestamptz, -- when the last one was written
    ADD COLUMN pending_digest json;        -- written, and not yet delivered

-- Slack webhooks with the old default types get the new ones. The cursor moves up to the first event that is still
-- owed, or every run that was skipped since the last delivery would be announced now. A cursor is an event's number in
-- 16 hexadecimal digits, followed by a part of the workspace's id.
UPDATE webhooks w SET
    types = '{BotHeld,ChecksFailed,ExecutionStalled,InterventionRequested,QueueHeld,RunSkipped,TaskFailed}',
    cursor = coalesce((
        SELECT lpad(to_hex(coalesce(min(seq) FILTER (WHERE type = ANY (w.types)) - 1, max(seq))), 16, '0') || substr(w.cursor, 17)
        FROM events WHERE workspace_id = w.workspace_id AND seq > ('x' || left(w.cursor, 16))::bit(64)::bigint
    ), w.cursor)
WHERE format = 'SLACK' AND types @> '{InterventionRequested,TaskFailed}' AND types <@ '{InterventionRequested,TaskFailed}';
