package cline

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
)

const kiloDatabase = "kilo.db"

// ErrKiloDatabase reports the SQLite database in which Kilo Code 7 keeps its history.
var ErrKiloDatabase = errors.New("this is the database of Kilo Code 7 or later, which cannot be imported; " +
	"only the task folders of earlier versions can")

// kiloDatabaseOf returns where Kilo Code 7 keeps its database. It follows the XDG rules on every system.
func kiloDatabaseOf(env func(string) string, home string) string {
	return joinIfKnown(cmp.Or(env("XDG_DATA_HOME"), joinIfKnown(home, ".local/share")), "kilo/"+kiloDatabase)
}

// holdsKiloDatabase reports whether a path is that database, or its folder.
func holdsKiloDatabase(path string) bool {
	if isDir(path) {
		path = filepath.Join(path, kiloDatabase)
	}
	_, err := os.Stat(path)
	return err == nil && filepath.Base(path) == kiloDatabase
}
