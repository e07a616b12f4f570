package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// acknowledgedBeforeARetry returns a failed attempt, its retry, and a message that the first acknowledged.
func (w *world) acknowledgedBeforeARetry() (failed, retry *run, message vars) {
	w.t.Helper()
	failed = w.withPrompts("A", "B")
	message = vars{"id": w.write(failed, "And this")}
	failed.agent.Do(acknowledge, message)
	w.expect("SubtaskStarted")
	return failed, w.failAndRetry(failed, vars{"retryable": true}), message
}

func TestAReturnedMessageIsQueuedOnceIfItsRetryIsStoppedUnclaimed(t *testing.T) {
	w := newWorld(t)
	failed, retry, message := w.acknowledgedBeforeARetry()
	failed.agent.Do(returnMessage, message)
	require.Equal(t, []string{"B"}, w.waiting(retry), "the retry is to give it to the agent")
	w.control("stop", retry).OK()
	w.expect("ExecutionFinished:STOPPED", "PretaskQueueChanged", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:STOPPED")
	failed.agent.Do(returnMessage, message)
	require.Equal(t, []string{"And this", "A", "B"}, w.waiting(retry))
}

func TestAMessageThatIsReturnedAfterItsRetryWasStoppedIsQueued(t *testing.T) {
	w := newWorld(t)
	failed, retry, message := w.acknowledgedBeforeARetry()
	w.stop(retry)
	failed.agent.Do(returnMessage, message)
	w.expect("PretaskQueueChanged")
	require.Equal(t, []string{"And this", "A", "B"}, w.waiting(retry))
}

func TestARetryCanReturnAMessageOfTheAttemptBefore(t *testing.T) {
	w := newWorld(t)
	failed, retry, message := w.acknowledgedBeforeARetry()
	failed.agent.Do(returnMessage, message)
	retry = w.claimRetry(retry)
	w.stop(retry)
	require.Equal(t, []string{"A", "B"}, w.waiting(retry), "only the retry knows whether its agent read the message")
	retry.agent.Do(returnMessage, message)
	w.expect("PretaskQueueChanged")
	require.Equal(t, []string{"And this", "A", "B"}, w.waiting(retry))
}
