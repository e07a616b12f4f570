ALTER TABLE tasks
    ADD COLUMN model             text,
    ADD COLUMN parameters        json,
    ADD COLUMN variables         json, -- names, never values
    ADD COLUMN condition         text,
    ADD COLUMN skipped_runs      json, -- those since its latest execution
    ADD COLUMN seen_commit       text,
    ADD COLUMN seen_session_id   typeid,
    ADD COLUMN max_children      integer NOT NULL DEFAULT 0,
    ADD COLUMN reviewer_id       typeid REFERENCES bots,
    -- A child task or a review outlives a parent that is deleted, so these have no foreign keys.
    ADD COLUMN parent_id         typeid,
    ADD COLUMN parent_session_id typeid,
    ADD COLUMN budget_session_id typeid,
    ADD COLUMN depth             integer NOT NULL DEFAULT 0,
    ADD COLUMN is_review         boolean NOT NULL DEFAULT false;
CREATE INDEX tasks_of_parent ON tasks (parent_session_id, position) WHERE parent_session_id IS NOT NULL;
CREATE INDEX tasks_of_budget ON tasks (budget_session_id) WHERE budget_session_id IS NOT NULL;

ALTER TABLE sessions
    ADD COLUMN model          text,
    ADD COLUMN arguments      json,
    ADD COLUMN condition_note text,
    ADD COLUMN start_commit   text,
    ADD COLUMN child_count    integer NOT NULL DEFAULT 0,
    ADD COLUMN new_children   json,
    ADD COLUMN second_opinion json,
    ADD COLUMN verdict        json;

ALTER TABLE executions
    ADD COLUMN model          text,
    ADD COLUMN condition      json,
    ADD COLUMN skipped_before json;

ALTER TABLE runners
    ADD COLUMN variables     json,
    ADD COLUMN chooses_model boolean NOT NULL DEFAULT false;
