// Package backup writes a database and some folders into one ZIP file while they are in use, and reads them back.
//
// It needs no pg_dump, which the downloaded PostgreSQL lacks. The tables come from Errand's migrations, and the file
// has only their rows, in COPY's text format. It therefore loads into any version of PostgreSQL.
//
// A backup is stored, so its layout never changes:
//
//	errand-backup.json  the manifest
//	database/TABLE      a table's rows
//	data/PATH           a file, a folder or a link from the data folder
package backup

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/errand/errand/migrations"
)

const (
	manifestName   = "errand-backup.json"
	databaseFolder = "database/"
	dataFolder     = "data/"
	maxManifest    = 1 << 20
)

// manifest describes the database in a backup.
type manifest struct {
	CreatedAt  time.Time `json:"createdAt"`
	Migrations []string  `json:"migrations"`
	// Tables has each table's columns, in the order of its rows' values.
	Tables    map[string][]string `json:"tables"`
	Sequences map[string]int64    `json:"sequences"`
	// TokenHashes identifies the token in each of the data folder's token files.
	TokenHashes map[string]string `json:"tokenHashes"`
}

// Writer writes a backup. Add the database before the files: a file is stored before any row names it, so a later copy has them all.
type Writer struct {
	zip      *zip.Writer
	manifest manifest
	added    map[string]bool
}

// NewWriter starts a backup of the state at a time.
func NewWriter(w io.Writer, now time.Time) *Writer {
	return &Writer{zip: zip.NewWriter(w), manifest: manifest{CreatedAt: now, TokenHashes: map[string]string{}}, added: map[string]bool{}}
}

// AddTokenHash records which token a file of the data folder has, without its secret.
func (w *Writer) AddTokenHash(file, hash string) { w.manifest.TokenHashes[file] = hash }

// Close completes the backup.
func (w *Writer) Close() error {
	entry, err := w.zip.Create(manifestName)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(entry).Encode(w.manifest), w.zip.Close())
}

// Reader reads a backup.
type Reader struct {
	zip      *zip.Reader
	manifest manifest
}

// NewReader checks that a file is a backup which this program can restore.
func NewReader(file io.ReaderAt, size int64) (*Reader, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, errNoBackup
	}
	entry, err := archive.Open(manifestName)
	if err != nil {
		return nil, errNoBackup
	}
	defer entry.Close()
	r := &Reader{zip: archive}
	content, err := io.ReadAll(io.LimitReader(entry, maxManifest))
	if err != nil || json.Unmarshal(content, &r.manifest) != nil || len(r.manifest.Migrations) == 0 {
		return nil, errNoBackup
	}
	known, err := fs.Glob(migrations.Files, "*.sql")
	for _, name := range r.manifest.Migrations {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("it has the migration %.100q, which this errand does not know; restore it with a newer errand", name)
		}
	}
	return r, err
}

var errNoBackup = errors.New(`it is not a whole backup; give the file that "errand backup" wrote, as it is`)

// CreatedAt returns when the backup was made.
func (r *Reader) CreatedAt() time.Time { return r.manifest.CreatedAt }

// TokenHash returns what AddTokenHash recorded for a file, or "".
func (r *Reader) TokenHash(file string) string { return r.manifest.TokenHashes[file] }
