-- Set when the receiver answers 410 Gone.
ALTER TABLE webhooks ADD COLUMN disabled boolean NOT NULL DEFAULT false;
