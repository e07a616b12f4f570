// Package deploy tests what docs/reference/deployment.md tells an operator to do, with the built program.
// The test of backups needs pg_dump, pg_restore and psql beside the PostgreSQL server, and the build tag interop.
package deploy
