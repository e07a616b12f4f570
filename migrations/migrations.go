// Package migrations embeds the SQL files that build Errand's database.
//
// A file is named NUMBER_topic.sql and runs in one transaction. A released
// file is never edited: a change is a new file.
package migrations

import "embed"

// Files holds every migration.
//
//go:embed *.sql
var Files embed.FS
