package cmdutil

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Backups returns the absolute paths of the backups that were made from this data folder or restored into it.
func (d DataDir) Backups() (paths []string) {
	list, _ := d.Read(BackupsFile)
	_ = json.Unmarshal([]byte(list), &paths) // There is no list before the first backup.
	return paths
}

// RecordBackup adds paths to Backups, and forgets the files that were deleted.
func (d DataDir) RecordBackup(paths ...string) error {
	all := slices.DeleteFunc(d.Backups(), isDeleted)
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		all = append(all, absolute)
	}
	list, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return d.Write(BackupsFile, string(list))
}

// isDeleted is false for a file whose folder is missing too, which may be on a disk that is not mounted now.
func isDeleted(path string) bool {
	_, fileErr := os.Lstat(path)
	_, folderErr := os.Stat(filepath.Dir(path))
	return errors.Is(fileErr, fs.ErrNotExist) && folderErr == nil
}
