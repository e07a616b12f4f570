package imports

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// shape is the size of a Cline data store.
type shape struct{ tasks, prompts, replies, replyBytes int }

// write builds the store, and returns its folder and its size.
func (s shape) write(b *testing.B) (store string, bytes int64) {
	b.Helper()
	store, prose := b.TempDir(), strings.Repeat(`if a < b { say(\"so\") }\n`, s.replyBytes/26)
	for task := range s.tasks {
		at := 1_740_000_000_000 + task*1_000_000
		dir := filepath.Join(store, "tasks", strconv.Itoa(at))
		require.NoError(b, os.MkdirAll(dir, 0o750))
		file, err := os.Create(filepath.Join(dir, "ui_messages.json"))
		require.NoError(b, err)
		separator := "["
		say := func(kind, text string) {
			n, err := fmt.Fprintf(file, `%s{"ts":%d,"type":"say","say":%q,"text":"%s"}`, separator, at, kind, text)
			require.NoError(b, err)
			separator, at, bytes = ",", at+1, bytes+int64(n)
		}
		for prompt, kind := 0, "task"; prompt < s.prompts; prompt, kind = prompt+1, "user_feedback" {
			say(kind, fmt.Sprint("prompt ", prompt))
			say("api_req_started", `{\"tokensIn\":100,\"tokensOut\":20,\"cost\":0.01}`)
			for reply := range s.replies {
				say("text", fmt.Sprint(reply, prose))
			}
		}
		_, err = file.WriteString("]")
		require.NoError(b, err)
		require.NoError(b, file.Close())
	}
	return store, bytes
}

func command(b *testing.B, server *apptest.Server, args ...string) *exec.Cmd {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), testenv.Binary(b), append([]string{"import", "cline"}, args...)...)
	cmd.Env = []string{"HOME=" + b.TempDir(), "ERRAND_URL=" + server.URL, "ERRAND_TOKEN=" + server.Admin.Token}
	return cmd
}

// timed returns the seconds that an import takes, from the start of its process to its end.
func timed(b *testing.B, server *apptest.Server, store string, imported, unchanged int) float64 {
	b.Helper()
	cmd, began := command(b, server, store), time.Now()
	out, err := cmd.CombinedOutput()
	took := time.Since(began)
	require.NoError(b, err, string(out))
	require.Contains(b, string(out), fmt.Sprintf("\n%d imported, %d unchanged, 0 skipped.", imported, unchanged))
	return took.Seconds()
}

// BenchmarkScale imports 30 tasks and then 300, each into an empty server, and then the 300 again.
func BenchmarkScale(b *testing.B) {
	const few, many = 30, 300
	small, _ := shape{few, 3, 10, 1000}.write(b)
	large, _ := shape{many, 3, 10, 1000}.write(b)
	var ofFew, ofMany, ofRepeat float64
	for b.Loop() {
		server := apptest.Start(b)
		ofFew += timed(b, server, small, few, 0)
		server.Stop()
		server = apptest.Start(b)
		ofMany += timed(b, server, large, many, 0)
		ofRepeat += timed(b, server, large, 0, many)
		server.Stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ofFew/float64(b.N), "s-30-tasks")
	b.ReportMetric(ofMany/float64(b.N), "s-300-tasks")
	b.ReportMetric(ofRepeat/float64(b.N), "s-repeat")
	b.ReportMetric(ofMany/ofFew, "tenfold/single")
	b.ReportMetric(ofRepeat/ofMany, "repeat/first")
}

// BenchmarkMemory imports 200 MB, as one task and as many, and reads the peak resident size of the process.
func BenchmarkMemory(b *testing.B) {
	for _, s := range []shape{{1, 20, 500, 20_000}, {20, 5, 100, 20_000}} {
		b.Run(fmt.Sprint("tasks=", s.tasks), func(b *testing.B) {
			store, size := s.write(b)
			var peak float64
			for b.Loop() {
				server := apptest.Start(b)
				peak = max(peak, peakBytes(b, server, store, s.tasks))
				server.Stop()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(size)/1e6, "MB-history")
			b.ReportMetric(peak/1e6, "MB-peak")
			b.ReportMetric(peak/float64(size), "peak/history")
		})
	}
}

// peakBytes reads the peak memory of a process that --watch keeps alive. The figure from wait4 would include its
// parent's memory.
func peakBytes(b *testing.B, server *apptest.Server, store string, tasks int) float64 {
	b.Helper()
	cmd := command(b, server, store, "--watch")
	out, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(b, err)
	require.Equal(b, fmt.Sprintf("%d imported, 0 unchanged, 0 skipped.\n", tasks), line)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	require.NoError(b, err)
	require.NoError(b, cmd.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, out)
	require.NoError(b, cmd.Wait())
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kibibytes * 1024
}
