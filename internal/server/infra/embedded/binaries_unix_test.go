//go:build unix

package embedded

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

// entry is a file of an archive, or a symbolic link if it has a target.
type entry struct{ name, content, target string }

func jarOf(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var jar bytes.Buffer
	zipped := zip.NewWriter(&jar)
	file, err := zipped.Create("postgres-test.txz")
	require.NoError(t, err)
	compressed, err := xz.NewWriter(file)
	require.NoError(t, err)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: 0o700, Size: int64(len(e.content))}
		if e.target != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, e.target
		}
		require.NoError(t, archive.WriteHeader(header))
		_, err := archive.Write([]byte(e.content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, compressed.Close())
	require.NoError(t, zipped.Close())
	return jar.Bytes()
}

// onlyMirror returns options for a machine without PostgreSQL, whose mirror
// serves jar as the pinned release, and the count of downloads.
func onlyMirror(t *testing.T, version string, jar []byte) (PostgresOptions, *atomic.Int32) {
	t.Helper()
	var downloads atomic.Int32
	routes := http.NewServeMux()
	routes.HandleFunc("/maven2/io/zonky/test/postgres/embedded-postgres-binaries-test/"+version+"/embedded-postgres-binaries-test-"+version+".jar",
		func(w http.ResponseWriter, _ *http.Request) {
			downloads.Add(1)
			_, _ = w.Write(jar)
		})
	mirror := httptest.NewServer(routes)
	t.Cleanup(mirror.Close)
	t.Setenv("ERRAND_POSTGRES_BIN", "")
	t.Setenv("ERRAND_POSTGRES_MIRROR", mirror.URL+"/maven2/")

	sum := sha256.Sum256(jar)
	opts := quick()
	opts.CacheDir = scratch(t)
	opts.installed = func() []binaries { return nil }
	opts.release = release{version: version, platform: "test", sha256: hex.EncodeToString(sum[:])}
	return opts, &downloads
}

// fakeInstallation returns an installation that does nothing but give a version.
func fakeInstallation(t *testing.T, version string) binaries {
	t.Helper()
	b := binaries(scratch(t))
	for _, name := range []string{"postgres", "initdb"} {
		require.NoError(t, os.WriteFile(b.program(name), []byte("#!/bin/sh\necho 'postgres (PostgreSQL) "+version+"'\n"), 0o600))
		require.NoError(t, os.Chmod(b.program(name), 0o755))
	}
	return b
}

func TestPostgresIsDownloadedOnce(t *testing.T) {
	existing := scratch(t)
	c := stoppedCluster(t, existing)
	major, err := os.ReadFile(filepath.Join(c.dataPath(), "PG_VERSION"))
	require.NoError(t, err)
	forward := func(name string) string { return "#!/bin/sh\nexec '" + c.bin.program(name) + "' \"$@\"\n" }
	opts, downloads := onlyMirror(t, strings.TrimSpace(string(major))+".1.0", jarOf(t,
		entry{name: "./bin/postgres", content: forward("postgres")},
		entry{name: "bin/initdb", target: "../lib/initdb"},
		entry{name: "lib/initdb", content: forward("initdb")},
	))
	var progress strings.Builder
	opts.Progress = &progress

	require.Equal(t, "1", query(t, startWith(t, scratch(t), opts).URL(), "SELECT 1"))
	requireNote(t, startWith(t, existing, opts).URL())

	require.EqualValues(t, 1, downloads.Load())
	require.Equal(t, 1, strings.Count(progress.String(), "Downloading PostgreSQL"))
}

func TestFailedDownloadSaysWhatToInstallAndLeavesNothing(t *testing.T) {
	validEntries := []entry{{name: "bin/postgres"}}
	for name, c := range map[string]struct {
		entries []entry
		change  func(*PostgresOptions)
		want    string
	}{
		"other bytes":       {validEntries, func(o *PostgresOptions) { o.release.sha256 = strings.Repeat("0", 64) }, "has the SHA-256"},
		"not on the mirror": {validEntries, func(o *PostgresOptions) { o.release.version = "17.9.9" }, "status 404"},
		"no build":          {validEntries, func(o *PostgresOptions) { o.release.sha256 = "" }, "no build for test"},
		"mirror is no URL":  {validEntries, func(o *PostgresOptions) { o.Mirror = "mirror" }, "ERRAND_POSTGRES_MIRROR is not a URL"},
		"path leads out":    {[]entry{{name: "../out"}}, func(*PostgresOptions) {}, "escapes"},
		"link leads out":    {[]entry{{name: "up", target: ".."}, {name: "up/out"}}, func(*PostgresOptions) {}, "unpack it"},
	} {
		t.Run(name, func(t *testing.T) {
			opts, _ := onlyMirror(t, "17.1.0", jarOf(t, c.entries...))
			c.change(&opts)

			line := startError(t, scratch(t), opts)
			require.Contains(t, line, c.want)
			require.Contains(t, line, installHint(0))
			cached, err := os.ReadDir(opts.CacheDir)
			require.NoError(t, err)
			require.Empty(t, cached)
		})
	}
}

func TestFirstFittingInstallationIsChosen(t *testing.T) {
	opts, downloads := onlyMirror(t, "17.1.0", nil)
	old, newer, older := fakeInstallation(t, "13.4"), fakeInstallation(t, "18beta1"), fakeInstallation(t, "14.2 (Homebrew)")
	opts.installed = func() []binaries { return []binaries{binaries(scratch(t)), old, newer, older} }

	for major, want := range map[int]binaries{0: newer, 18: newer, 14: older} {
		found, err := findBinaries(t.Context(), account{}, major, opts.withDefaults())
		require.NoError(t, err)
		require.Equal(t, want, found)
	}
	_, err := findBinaries(t.Context(), account{}, 16, opts.withDefaults())
	require.ErrorContains(t, err, "made by PostgreSQL 16, which is not installed")
	require.Zero(t, downloads.Load())
}

func TestNamedInstallationIsTheOnlyOneTried(t *testing.T) {
	t.Setenv("ERRAND_POSTGRES_BIN", string(fakeInstallation(t, "13.4")))

	require.Contains(t, startError(t, scratch(t), quick()), "it is version 13; set ERRAND_POSTGRES_BIN to the bin folder of PostgreSQL 14 or later")
}

func TestLinkOnPathLeadsToItsInstallation(t *testing.T) {
	target, err := filepath.EvalSymlinks(fakeInstallation(t, "16.1").program("postgres"))
	require.NoError(t, err)
	path := t.TempDir()
	require.NoError(t, os.Symlink(target, filepath.Join(path, "postgres")))
	t.Setenv("PATH", path)

	require.Equal(t, binaries(filepath.Dir(target)), installedBinaries()[0])
}
