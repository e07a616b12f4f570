package blob

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/minio/minio-go/v7"
)

// The messages that callers see.
const (
	unreachable = "the server cannot reach its file store; try again shortly"
	refused     = "the file store refuses the server; its operator can see why with errand doctor"
)

func hasCode(err error, code string) bool {
	reply, ok := errors.AsType[minio.ErrorResponse](err)
	return ok && reply.Code == code
}

// explain describes the cause and the fix for a failed request that needs the given permission, and returns nil for
// nil. It uses only the code from the store's reply, because the rest may repeat the request's credentials.
func (b *bucket) explain(err error, permission string) error {
	if err == nil {
		return nil
	}
	wrong := func(format string, args ...any) error {
		return &failure{public: refused, permanent: true, detail: fmt.Sprintf("the file store %s ", b) + fmt.Sprintf(format, args...)}
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	reply, replied := errors.AsType[minio.ErrorResponse](err)
	switch {
	case untrusted:
		return wrong("has a certificate that is not trusted (%v); check its endpoint, or name its authority in SSL_CERT_FILE", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return wrong("does not speak TLS; start its endpoint with http://")
	case !replied:
		return b.unreachable(err.Error())
	case reply.StatusCode >= 500, reply.StatusCode == http.StatusTooManyRequests, reply.StatusCode == http.StatusRequestTimeout,
		reply.StatusCode == http.StatusOK, reply.Code == "RequestTimeout", reply.Code == minio.NoSuchUpload:
		return b.unreachable(fmt.Sprintf("it answers %.64q", reply.Code))
	}
	switch reply.Code {
	case minio.NoSuchBucket:
		return wrong("has no such bucket; create it, or correct its name")
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken":
		return wrong("refuses the credentials (%s); check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or the profile", reply.Code)
	case "RequestTimeTooSkewed":
		return wrong("has another time than this machine; set the clock")
	case minio.AccessDenied:
		return wrong("denies access; check the bucket's name, and allow these credentials %s", permission)
	case minio.AuthorizationHeaderMalformed, minio.InvalidRegion, "PermanentRedirect":
		return wrong("is in another region (%s); give the bucket's own with region= in its URL", reply.Code)
	}
	return wrong("answers %.64q with status %d; check that its endpoint is an S3 server, and the bucket's settings", reply.Code, reply.StatusCode)
}

func (b *bucket) unreachable(cause string) error {
	return &failure{public: unreachable,
		detail: fmt.Sprintf("cannot reach the file store %s (%s); check that it runs, and that its endpoint is right", b, cause)}
}
