// Package statefile reads, writes and names the files in a runner's folder.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/base/text"
)

// Read decodes a JSON file. If the file does not exist, value stays as it is and there is no error.
func Read(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// Write replaces a JSON file atomically and durably. Only the owner can read it.
func Write(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Replace(path, data, atomicfile.Private)
}

// FolderError adds advice for the user to a failure to read or write the runner's folder. It returns nil for nil.
func FolderError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use the runner's folder: %w; pass a --data-dir that you can write to", err)
}

// SafeName turns an untrusted name into one path element that needs no escaping on any system or in any shell.
// It keeps the extension, which agents use to tell a picture from text.
func SafeName(name string) string {
	const maxStem, maxExtension = 120, 16
	name = strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name), ".")
	if name == "" {
		return "file"
	}
	extension := filepath.Ext(name)
	return text.Prefix(strings.TrimSuffix(name, extension), maxStem) + text.Prefix(extension, maxExtension)
}
