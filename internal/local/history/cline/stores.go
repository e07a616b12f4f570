// Package cline reads the task folders of Cline, Roo Code and Kilo Code.
//
// A store is a folder with tasks/<id>/ inside. A task has two files: what the editor showed (the UI file), and what
// the model was sent (the API history). Each is read as a series of events, from which come the outline and the
// replies. Checkpoints are commits in a shadow repository, which is the task's own or shared by a workspace's tasks.
package cline

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

var extensions = []string{
	"saoudrizwan.claude-dev", "saoudrizwan.cline-nightly",
	"rooveterinaryinc.roo-cline", "rooveterinaryinc.roo-code-nightly",
	"kilocode.kilo-code",
}

// Stores returns the stores that exist for the user whom env describes, on the system that goos names: those of every
// editor derived from VS Code, local or remote, and the data folder of Cline's CLI. Kilo Code 7's database is listed too,
// so that Find can say that it is not read.
func Stores(env func(string) string, goos string) []string {
	home := env("HOME")
	var settings string
	switch goos {
	case "windows":
		home = cmp.Or(env("USERPROFILE"), home)
		settings = cmp.Or(env("APPDATA"), joinIfKnown(home, "AppData/Roaming"))
	case "darwin":
		settings = joinIfKnown(home, "Library/Application Support")
	default:
		settings = cmp.Or(env("XDG_CONFIG_HOME"), joinIfKnown(home, ".config"))
	}

	var stores []string
	add := func(dir string) {
		if isDir(dir) && !slices.Contains(stores, dir) {
			stores = append(stores, dir)
		}
	}
	for _, place := range []struct{ base, editors string }{
		{settings, "*"},
		{home, ".*-server*/data"},     // .vscode-server, .cursor-server, .vscode-server-insiders
		{home, ".*-remote/data"},      // Codespaces
		{home, ".var/app/*/config/*"}, // Flatpak
		{cmp.Or(env("XDG_DATA_HOME"), joinIfKnown(home, ".local/share")), "code-server"},
		{env("VSCODE_PORTABLE"), "user-data"},
	} {
		if place.base == "" {
			continue
		}
		users, _ := fs.Glob(os.DirFS(place.base), path.Join(place.editors, "User")) // The patterns are well formed.
		for _, user := range users {
			for _, extension := range extensions {
				add(filepath.Join(place.base, user, "globalStorage", extension))
			}
		}
	}
	add(cmp.Or(env("CLINE_DATA_DIR"), joinIfKnown(env("CLINE_DIR"), "data"), joinIfKnown(home, ".cline/data")))
	if database := kiloDatabaseOf(env, home); holdsKiloDatabase(database) {
		stores = append(stores, database)
	}
	return stores
}

// joinIfKnown joins a name to base, or returns "" if base is "".
func joinIfKnown(base, name string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, name)
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
