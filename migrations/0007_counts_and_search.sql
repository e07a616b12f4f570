-- Two tables that triggers derive from tasks, so that no way of writing a task can forget them.

-- The sum of n over the rows that meet a condition is the number of tasks that meet it. Writers only
-- append, so they never wait for each other, and a job folds equal rows into one.
CREATE TABLE task_tallies (
    workspace_id   typeid NOT NULL,
    bot_id         typeid NOT NULL,
    creator_id     typeid NOT NULL,
    status         text NOT NULL,
    schedule_type  text NOT NULL,
    next_run_at    timestamptz,      -- infinity stands for any time
    open_questions integer NOT NULL, -- 1 stands for any number
    n              integer NOT NULL,
    folded         boolean NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX task_tallies_workspace ON task_tallies (workspace_id);

CREATE FUNCTION tally_task() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (OLD.workspace_id, OLD.bot_id, OLD.creator_id, OLD.status, OLD.schedule_type, OLD.next_run_at IS NULL, OLD.open_questions > 0) =
       (NEW.workspace_id, NEW.bot_id, NEW.creator_id, NEW.status, NEW.schedule_type, NEW.next_run_at IS NULL, NEW.open_questions > 0) THEN
        RETURN NULL;
    END IF;
    IF TG_OP <> 'INSERT' THEN
        INSERT INTO task_tallies VALUES (OLD.workspace_id, OLD.bot_id, OLD.creator_id, OLD.status, OLD.schedule_type,
            CASE WHEN OLD.next_run_at IS NOT NULL THEN timestamptz 'infinity' END, least(OLD.open_questions, 1), -1, false);
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO task_tallies VALUES (NEW.workspace_id, NEW.bot_id, NEW.creator_id, NEW.status, NEW.schedule_type,
            CASE WHEN NEW.next_run_at IS NOT NULL THEN timestamptz 'infinity' END, least(NEW.open_questions, 1), 1, false);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER tally AFTER INSERT OR DELETE OR UPDATE ON tasks FOR EACH ROW EXECUTE FUNCTION tally_task();

-- The search index is on a copy of the text. On tasks, every change of status would write all its entries again.
CREATE TABLE task_texts (
    position     bigint PRIMARY KEY,
    workspace_id typeid NOT NULL,
    search_text  text NOT NULL
);
-- By default, a word that is in the planner's sample at all is taken to be in one task of a hundred.
ALTER TABLE task_texts ALTER search_text SET STATISTICS 1000;

CREATE FUNCTION copy_task_text() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO task_texts VALUES (NEW.position, NEW.workspace_id, NEW.search_text);
    ELSIF TG_OP = 'DELETE' THEN
        DELETE FROM task_texts WHERE position = OLD.position;
    ELSIF NEW.search_text <> OLD.search_text THEN
        UPDATE task_texts SET search_text = NEW.search_text WHERE position = OLD.position;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER copy_text AFTER INSERT OR DELETE OR UPDATE OF search_text ON tasks FOR EACH ROW EXECUTE FUNCTION copy_task_text();

-- With the workspace in an index of its own, PostgreSQL would read all of the workspace's entries there for each search.
DO $$
BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    CREATE EXTENSION IF NOT EXISTS btree_gin;
    CREATE INDEX task_texts_search ON task_texts USING gin (workspace_id, search_text gin_trgm_ops);
EXCEPTION WHEN feature_not_supported OR undefined_file OR undefined_object OR insufficient_privilege THEN
    RAISE WARNING 'searches will read every task, because an extension is not available: %', SQLERRM;
END $$;
