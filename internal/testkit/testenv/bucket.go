package testenv

import (
	"crypto/rand"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Bucket is a test's own prefix in a bucket of a real SeaweedFS. A test that uses one needs the build tag interop.
type Bucket struct {
	// URL is what --files-url takes. The keys are in the environment.
	URL string

	t            testing.TB
	client       *minio.Core
	addr, prefix string
}

// S3 returns an empty prefix. The first call starts the server.
func S3(t testing.TB) *Bucket {
	t.Helper()
	b := &Bucket{t: t, addr: shared(t, startSeaweed), prefix: "files/" + rand.Text() + "/"}
	client, err := s3Client(b.addr)
	require.NoError(t, err)
	b.client, b.URL = client, b.urlAt("http://"+b.addr)
	return b
}

func (b *Bucket) urlAt(endpoint string) string {
	return "s3://" + bucketName + "/" + b.prefix + "?region=" + region + "&endpoint=" + endpoint
}

// Through returns a URL whose requests go to meddle, which may alter them or forward them to the store.
func (b *Bucket) Through(meddle func(w http.ResponseWriter, r *http.Request, store http.Handler)) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.addr})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, proxy) }))
	b.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return b.urlAt(server.URL)
}

// Contents lists the keys under the prefix. That of an unfinished upload ends in ".partial". It is safe in any goroutine.
func (b *Bucket) Contents() (keys []string) {
	for object := range b.client.ListObjectsIter(b.t.Context(), bucketName, minio.ListObjectsOptions{Prefix: b.prefix, Recursive: true}) {
		assert.NoError(b.t, object.Err)
		keys = append(keys, strings.TrimPrefix(object.Key, b.prefix))
	}
	unfinished, err := b.client.ListMultipartUploads(b.t.Context(), bucketName, b.prefix, "", "", "", 1000)
	assert.NoError(b.t, err)
	for _, upload := range unfinished.Uploads {
		keys = append(keys, strings.TrimPrefix(upload.Key, b.prefix)+".partial")
	}
	return keys
}

// CopyFrom copies a folder's files to the prefix, as any S3 tool does.
func (b *Bucket) CopyFrom(dir string) {
	b.t.Helper()
	for _, name := range FilesIn(dir) {
		_, err := b.client.FPutObject(b.t.Context(), bucketName, b.prefix+name, dir+"/"+name, minio.PutObjectOptions{})
		require.NoError(b.t, err)
	}
}

// FilesIn lists the files under a folder, by relative paths with slashes.
func FilesIn(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}
