-- The API token with which a user's first password was set. The password works only while that token exists.
-- It is not a foreign key: the id must outlive the token, because null means that the password is tied to nothing.
ALTER TABLE users ADD COLUMN password_parent_id text;
