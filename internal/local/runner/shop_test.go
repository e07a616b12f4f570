//go:build interop && (linux || darwin)

package runner_test

import (
	"os"
	"testing"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/runnertest"
)

func TestScriptBreaksTheTestsInOneOfSixPromptsAndFixesThem(t *testing.T) {
	w := newCheckedWorld(t, "", runnertest.ShopFix)
	w.config.Env = append(w.config.Env, "PATH="+runnertest.WriteShop(t, w.path("."))+":"+os.Getenv("PATH"))
	w.startRunner()
	s := w.queue(runnertest.ShopWork...)

	runnertest.AwaitSubtasks(t, 7, s.get)
	w.await(s.task, client.TaskStatusCompleted)
	runnertest.AssertShopWasFixed(t, w.path("."), s.get)
}
