package embedded

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const (
	defaultMirror   = "https://repo1.maven.org/maven2"
	downloadTimeout = 15 * time.Minute
	maxArchiveBytes = 256 << 20
)

// release is one of Zonky's builds of PostgreSQL, published as a Maven artifact.
type release struct {
	version  string
	platform string
	sha256   string // of the jar; empty when there is no build for the platform
	// realignTo is the page size for which its libraries must be realigned after unpacking, or 0 if they load as published.
	realignTo uint64
}

// pinnedRelease returns the build for this machine. Its checksum is pinned here so that a mirror need not be trusted. A
// later pin must keep the major version, or it could not open the clusters that this one made.
func pinnedRelease() release {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "arm64", "arm64v8", 1)
	if _, err := os.Stat("/etc/alpine-release"); err == nil {
		platform += "-alpine"
	}
	var realignTo uint64
	if pageSize := os.Getpagesize(); platform == "linux-arm64v8" && pageSize > smallPageSize {
		realignTo = uint64(pageSize)
	}
	return release{version: "17.5.0", platform: platform, realignTo: realignTo, sha256: map[string]string{
		"darwin-amd64":         "fb70f783928e77c3d6ef5ca8ed644f1ac502f740fcfc032a375c8347820f2bdd",
		"darwin-arm64v8":       "e9d3398e10c2ec926395498b03e75ad1a24eeaed82895e756a7e173b202cf6de",
		"linux-amd64":          "646f3269075d1a23904127374e3cdbcef96beb32979fedee25d835877400fcbe",
		"linux-amd64-alpine":   "7122386c7f7a089568f05720ada63448093d4065abbc0a89e6dc660851a53e3c",
		"linux-arm64v8":        "e02f27ff50ff2d90b6541d54f3f108505aacd84ea53c2890e976a684bfea2752",
		"linux-arm64v8-alpine": "f9cf1d22dd98bfdb63738846c330f2b9f18adc39c927b3a082d0ccbe51a0efa1",
		"windows-amd64":        "06ced3b3267c569ffb3f85544aac0075926dd81bf78bd5247abb1aa9fe994d6b",
	}[platform]}
}

func (r release) major() int {
	digits, _, _ := strings.Cut(r.version, ".")
	major, _ := strconv.Atoi(digits)
	return major
}

// fetch returns the release from the cache, downloading it the first time. The
// cache entry appears whole or not at all, so processes may race for it.
func (r release) fetch(ctx context.Context, opts PostgresOptions) (binaries, error) {
	if r.sha256 == "" {
		return "", fmt.Errorf("there is no build for %s", r.platform)
	}
	cache, err := cachePath(opts.CacheDir)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "postgres-"+r.version+"-"+r.platform)
	if r.realignTo != 0 {
		dir += fmt.Sprintf("-%dk", r.realignTo>>10)
	}
	b := binaries(filepath.Join(dir, "bin"))
	if exists(dir) {
		return b, nil
	}
	if opts.noDownload {
		return "", errNotDownloaded
	}
	if err := makeDir(cache, dirMode()); err != nil {
		return "", err
	}
	fmt.Fprintf(opts.Progress, "Downloading PostgreSQL %s to %s\n", r.version, dir)
	jar, err := r.download(ctx, opts.Mirror)
	if err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(cache, "unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := unpackJar(jar, staging); err != nil {
		return "", fmt.Errorf("unpack it: %w", err)
	}
	if r.realignTo != 0 {
		if err := realignLibraries(filepath.Join(staging, "lib"), r.realignTo); err != nil {
			return "", fmt.Errorf("adapt it to this system's page size: %w", err)
		}
	}
	if err := os.Rename(staging, dir); err != nil && !exists(dir) {
		return "", err
	}
	return b, nil
}

// download returns the release's jar, once its checksum has matched.
func (r release) download(ctx context.Context, mirror string) (*bytes.Reader, error) {
	base, err := url.Parse(mirror)
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("ERRAND_POSTGRES_MIRROR is not a URL such as %s", defaultMirror)
	}
	artifact := "embedded-postgres-binaries-" + r.platform
	source := base.JoinPath("io/zonky/test/postgres", artifact, r.version, artifact+"-"+r.version+".jar")

	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered with status %d", source.Redacted(), response.StatusCode)
	}
	jar, err := io.ReadAll(io.LimitReader(response.Body, maxArchiveBytes))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", source.Redacted(), err)
	}
	if sum := sha256.Sum256(jar); hex.EncodeToString(sum[:]) != r.sha256 {
		return nil, fmt.Errorf("%s has the SHA-256 %x instead of %s", source.Redacted(), sum, r.sha256)
	}
	return bytes.NewReader(jar), nil
}

// cachePath returns the absolute path of the folder for downloads.
// Root's default lies outside its home, for PostgreSQL's user to run from.
func cachePath(dir string) (string, error) {
	switch {
	case dir != "":
	case isRoot() && runtime.GOOS == "darwin":
		dir = "/Library/Application Support/errand-cache"
	case isRoot():
		dir = "/var/cache/errand"
	default:
		parent, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(parent, "errand")
	}
	return filepath.Abs(dir)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
