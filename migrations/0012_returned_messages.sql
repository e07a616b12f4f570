-- A message that a bot acknowledged and then gave back unread, and the retry that is to give it to the agent.
ALTER TABLE messages ADD COLUMN returned_to_id typeid;
CREATE INDEX messages_returned ON messages (returned_to_id) WHERE returned_to_id IS NOT NULL;
