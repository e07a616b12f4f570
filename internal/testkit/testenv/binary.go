package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/errand/errand/internal/server/infra/embedded"
)

const mainPackage = "github.com/errand/errand/cmd/errand"

// Binary returns the path of the errand program, alone in its folder. The
// first call builds it, without the race detector, unless `make test` has done so for all packages.
func Binary(t testing.TB) string {
	t.Helper()
	return shared(t, buildBinary)
}

var buildBinary = sync.OnceValues(func() (string, error) {
	dir, err := embedded.ScratchDir()
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "errand")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if os.Link(os.Getenv("ERRAND_TEST_BUILT"), path) == nil {
		return path, nil
	}
	cmd := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, mainPackage)
	cmd.Dir, cmd.Env = process.dir, process.env
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build errand: %w\n%s", err, output)
	}
	return path, nil
})
