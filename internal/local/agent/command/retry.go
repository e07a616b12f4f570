package command

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/untrusted"
)

// exitTryAgain is EX_TEMPFAIL of sysexits.h.
const exitTryAgain = 75

// quotaFile is the path to which a program may write the time at which its quota resets.
type quotaFile string

// retrySettings returns the job's environment with the variables for retries added, and the quota file, which it clears.
func retrySettings(job agent.Job) (env []string, quota quotaFile, err error) {
	if env = slices.Clone(job.Env); job.Retry {
		env = append(env, "ERRAND_RETRY=1")
	}
	path := filepath.Join(job.ScratchDir, "quota")
	return append(env, "ERRAND_QUOTA_FILE="+path), quotaFile(path), os.RemoveAll(path)
}

// resetAt returns the zero time if the program wrote no file.
func (q quotaFile) resetAt() (time.Time, error) {
	const longest = 64
	f, err := untrusted.Open(filepath.Dir(string(q)), filepath.Base(string(q)))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	defer func() { _ = f.Close() }()
	data, _ := io.ReadAll(io.LimitReader(f, longest))
	written := strings.TrimSpace(string(data))
	// The 32-bit limit rejects milliseconds, which would be read as a time in the far future.
	if seconds, err := strconv.ParseUint(written, 10, 32); err == nil {
		return time.Unix(int64(seconds), 0), nil
	}
	if at, err := time.Parse(time.RFC3339, written); err == nil {
		return at, nil
	}
	return time.Time{}, fmt.Errorf("%q is no time; write Unix seconds, or a time like 2030-01-31T09:00:00Z", written)
}

func (r *run) failure(exit error) *agent.Error {
	failure := &agent.Error{Message: r.name + " " + exit.Error(), Details: proctree.ExitDetails(exit)}
	if status, ok := errors.AsType[*proctree.ExitError](exit); !ok || status.Status != exitTryAgain {
		return failure
	}
	failure.Retryable = true
	if at, err := r.quota.resetAt(); err != nil {
		failure.Message += "; its ERRAND_QUOTA_FILE is ignored: " + err.Error()
	} else if !at.IsZero() {
		failure.Code, failure.Message, failure.RetryAt = agent.CodeRateLimited, r.name+" has spent its quota", at
	}
	return failure
}
