package blob

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMistakenURLIsExplainedAndNotQuoted(t *testing.T) {
	for raw, want := range map[string]string{
		"/var/hunter2":                                       "s3://BUCKET/PREFIX",
		"https://hunter2.example.com":                        "s3://BUCKET/PREFIX",
		"s3:///hunter2":                                      "s3://BUCKET/PREFIX",
		"s3://key:hunter2/x@files":                           "s3://BUCKET/PREFIX",
		"s3://key:hunter2@files":                             "AWS_SECRET_ACCESS_KEY",
		"s3://files?endpoint=http://key:hunter2@127.0.0.1":   "AWS_SECRET_ACCESS_KEY",
		"s3://files?endpoint=http://key:hunter2%40127.0.0.1": "endpoint=https://HOST:PORT",
		"s3://files?secret=hunter2":                          "endpoint, region and credentials",
		"s3://files?region=a&region=b":                       "repeated",
		"s3://files?endpoint=":                               "empty",
		"s3://files?credentials=hunter2":                     "credentials=role",
		"s3://127.0.0.1:8333/files":                          "bucket's name",
		"s3://_hunter2":                                      "bucket's name",
		"s3://files/a/../b":                                  "prefix",
		"s3://files?endpoint=127.0.0.1:8333":                 "endpoint=https://HOST:PORT",
		"s3://files?endpoint=http://127.0.0.1/hunter2":       "endpoint=https://HOST:PORT",
	} {
		_, err := parseLocation(raw)
		require.ErrorContains(t, err, want, raw)
		require.NotContains(t, err.Error(), "hunter2", raw)
	}
}

func TestAURLNeedsOnlyABucket(t *testing.T) {
	t.Setenv("AWS_REGION", "eu-west-1")
	l, err := parseLocation("s3://files")
	require.NoError(t, err)
	require.Equal(t, "s3://files at https://s3.amazonaws.com", l.String())
	require.Equal(t, "eu-west-1", l.region)
	require.False(t, l.role)
}

func TestKeysComeFromTheEnvironmentAndThenTheSharedFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_CONFIG_FILE", file+".missing")
	l, err := parseLocation("s3://files?endpoint=http://127.0.0.1:8333")
	require.NoError(t, err)
	key := func() string {
		found, err := l.credentials()
		require.NoError(t, err)
		keys, err := found.GetWithContext(nil)
		require.NoError(t, err)
		return keys.AccessKeyID
	}

	require.NoError(t, os.WriteFile(file, []byte("[default]\nhunter2\n"), 0o600))
	_, err = l.credentials()
	require.ErrorContains(t, err, "there are no credentials")
	require.NotContains(t, err.Error(), "hunter2")

	require.NoError(t, os.WriteFile(file, []byte("[default]\naws_access_key_id = filed\naws_secret_access_key = s\n"), 0o600))
	require.Equal(t, "filed", key())
	t.Setenv("AWS_ACCESS_KEY_ID", "set")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	require.Equal(t, "set", key())
}
