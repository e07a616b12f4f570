package strain

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const capMiB = 512

type vars = apptest.Vars

type server struct {
	url   string
	admin *apptest.Client
	pid   int
}

// startCapped starts "errand serve" with a limit on its data segment, past which it dies. That needs no privilege,
// and is stricter than a container's limit, since it also counts memory that the heap has released. In a container,
// the program sets GOMEMLIMIT itself.
//
// The limit also counts the 8 MiB that the C library reserves for each thread's stack and never uses. A dozen of those
// would take all the room above GOMEMLIMIT, so they are made small. Go's own stacks are on its heap.
func startCapped(t *testing.T) *server {
	t.Helper()
	databaseURL := testenv.Database(t)
	token := firstToken(t, databaseURL)

	cmd := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf(`ulimit -s 256 && ulimit -d %d && exec "$0" serve`, capMiB<<10), testenv.Binary(t))
	cmd.Env = []string{
		"DATABASE_URL=" + databaseURL, "REDIS_URL=" + testenv.Redis(t), "ERRAND_DATA_DIR=" + t.TempDir(), "ERRAND_LISTEN=127.0.0.1:0",
		"ERRAND_LOG_FORMAT=json", "ERRAND_LOG_REQUESTS=false", fmt.Sprintf("GOMEMLIMIT=%dMiB", capMiB*8/10),
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = apptest.Patience
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	lines := bufio.NewReader(log)
	first, _ := lines.ReadString('\n')
	url := gjson.Get(first, "url").String()
	require.NotEmpty(t, url, first)
	rest := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(lines)
		rest <- all
	}()
	t.Cleanup(func() {
		said := string(<-rest)
		_ = cmd.Wait()
		assert.True(t, cmd.ProcessState.Success(), "the server ended with %v: %.3000s", cmd.ProcessState, regexp.MustCompile(`(?m)^\{.*\n`).ReplaceAllString(said, ""))
		assert.Empty(t, regexp.MustCompile(`.*"level":"ERROR".*`).FindAllString(said, 3))
	})
	return &server{url: url, admin: apptest.At(t, url, token), pid: cmd.Process.Pid}
}

func firstToken(t *testing.T, databaseURL string) string {
	t.Helper()
	a, err := app.Open(t.Context(), app.Config{DatabaseURL: databaseURL})
	require.NoError(t, err)
	defer a.Close()
	admin, err := a.Accounts.AsFirstAdmin(t.Context())
	require.NoError(t, err)
	_, token, err := a.Accounts.CreateToken(admin, account.NewToken{Name: "test"})
	require.NoError(t, err)
	return token
}

// peak returns the server's peak resident memory, as the kernel formats it.
func (s *server) peak() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	return strings.Join(strings.Fields(regexp.MustCompile(`VmHWM:.*`).FindString(string(status))), " ")
}
