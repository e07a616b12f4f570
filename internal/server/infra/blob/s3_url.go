package blob

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const amazon = "https://s3.amazonaws.com"

// location is a parsed s3:// URL.
type location struct {
	bucket, prefix, region string
	endpoint               *url.URL
	// role means to use the credentials of the instance or the pod.
	role bool
}

// parseLocation parses an s3:// URL. Its errors quote no part of it, because a mistaken URL may include a key.
func parseLocation(raw string) (location, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.Fragment != "" {
		return location{}, badURL("is not an S3 URL; write it as s3://BUCKET/PREFIX?region=REGION")
	}
	options, err := url.ParseQuery(u.RawQuery)
	l := location{
		bucket: u.Host, prefix: strings.Trim(u.Path, "/"), role: options.Has("credentials"),
		region: cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	}
	for name, values := range options {
		if len(values) > 1 || values[0] == "" || name != "endpoint" && name != "region" && name != "credentials" {
			err = errors.ErrUnsupported
		}
	}
	switch {
	case strings.Contains(raw, "@"):
		return l, badURL("must not hold keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead")
	case err != nil:
		return l, badURL("has an option that is unknown, empty or repeated; it takes endpoint, region and credentials")
	case u.Port() != "" || s3utils.CheckValidBucketNameStrict(l.bucket) != nil:
		return l, badURL("does not start with a bucket's name; write it as s3://BUCKET/PREFIX?endpoint=https://HOST:PORT")
	case l.prefix != "" && path.Clean("/"+l.prefix) != "/"+l.prefix:
		return l, badURL(`has a prefix with "//", "." or ".." in it; write a plain one, such as errand/files`)
	case l.role && options.Get("credentials") != "role":
		return l, badURL("has credentials other than role; write credentials=role for the instance's or pod's, or leave it out")
	}
	e, err := url.Parse(strings.TrimSuffix(cmp.Or(options.Get("endpoint"), amazon), "/"))
	if err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Host == "" || e.String() != e.Scheme+"://"+e.Host {
		return l, badURL("has an endpoint that is not a server's address alone; write it as endpoint=https://HOST:PORT")
	}
	l.endpoint = e
	return l, nil
}

func badURL(problem string) error { return errors.New("the URL of the file store " + problem) }

func (l location) String() string {
	return fmt.Sprintf("s3://%s at %s", path.Join(l.bucket, l.prefix), l.endpoint)
}

// credentials returns the location's credentials. It never falls back to a role, because looking for one calls the
// cloud's metadata address.
func (l location) credentials() (*credentials.Credentials, error) {
	if l.role {
		return credentials.NewIAM(""), nil
	}
	// A chain also drops its providers' errors, which may quote a line of the shared file.
	chain := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if keys, err := chain.GetWithContext(nil); err != nil || keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return nil, fmt.Errorf("there are no credentials for the file store %s; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
			"or AWS_PROFILE to a profile of ~/.aws/credentials, or add credentials=role to its URL", l)
	}
	return chain, nil
}
