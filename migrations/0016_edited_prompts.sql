ALTER TABLE pretasks ADD COLUMN origin text; -- which of its task's own prompts it began as
