package engine

import (
	"time"

	"github.com/errand/errand/internal/base/id"
)

// Records, by their own id. One that does not exist is nil.
const (
	Tasks       Part[id.ID, *Task]         = "task"
	Sessions    Part[id.ID, *Session]      = "session"
	Executions  Part[id.ID, *Execution]    = "execution"
	Pretasks    Part[id.ID, *Pretask]      = "pretask" // without its content
	Subtasks    Part[id.ID, *Subtask]      = "subtask" // without its prompt
	Questions   Part[id.ID, *Intervention] = "question"
	Messages    Part[id.ID, *Message]      = "message"
	Files       Part[id.ID, *File]         = "file"
	Checkpoints Part[id.ID, *Checkpoint]   = "checkpoint"
	Comments    Part[id.ID, *Comment]      = "comment"
	Deliveries  Part[id.ID, *Delivery]     = "delivery"
	Runners     Part[id.ID, *Runner]       = "runner"
	Bots        Part[id.ID, *Bot]          = "bot"
	DailyCaps   Part[id.ID, *DailyCap]     = "daily cap"
	// PinnedBots is Bots, but loading one keeps it from being archived until the transaction ends.
	PinnedBots Part[id.ID, *Bot] = "pinned bot"
)

// Text that can be megabytes, by the id of its record.
const (
	ExecutionPrompts Part[id.ID, Prompt]       = "execution's prompt"
	SubtaskPrompts   Part[id.ID, string]       = "subtask's prompt"
	PretaskContents  Part[id.ID, string]       = "pretask's content"
	DeliveryPayloads Part[id.ID, string]       = "delivery's payload"
	InitialPretasks  Part[id.ID, []string]     = "task's initial pretasks"
	TaskInstructions Part[id.ID, Instructions] = "task's instructions"
	BotInstructions  Part[id.ID, Instructions] = "bot's instructions"
)

// What belongs to a task, by its id.
const (
	// TaskSessions are all of its sessions, oldest first.
	TaskSessions Part[id.ID, []*Session] = "task's sessions"
	// BlockedSessions are those that wait for another of its sessions, the longest wait first.
	BlockedSessions Part[id.ID, []*Session] = "task's blocked sessions"
	// WaitingDeliveries are those that no run has taken, oldest first.
	WaitingDeliveries Part[id.ID, []*Delivery] = "task's waiting deliveries"
	// Replies is what its agent said last about a prompt, and not about a fix.
	Replies Part[id.ID, string] = "task's reply"
	// TaskBlobs are the blobs of all its files.
	TaskBlobs Part[id.ID, []id.ID] = "task's blobs"
)

// What belongs to a session, by its id.
const (
	// Queues are its pretasks that are not completed, without their content.
	Queues Part[id.ID, []*Pretask] = "session's queue"
	// NextOrderIndexes is one more than the highest order index of any of its pretasks, or 0.
	NextOrderIndexes Part[id.ID, int] = "session's next order index"
	// SessionComments are its comments, oldest first.
	SessionComments Part[id.ID, []*Comment] = "session's comments"
	// SessionDeliveries are those that started it, oldest first.
	SessionDeliveries Part[id.ID, []*Delivery] = "session's deliveries"
	// SessionSpend is the sum over its executions.
	SessionSpend Part[id.ID, Spend] = "session's spend"
	// SharedSpends is that sum with those of the tasks that spend from its budgets.
	SharedSpends Part[id.ID, SharedSpend] = "session's shared spend"
	// AskedPrompts are the beginnings of the first 100 prompts that people or its task gave its agent.
	AskedPrompts Part[id.ID, []string] = "session's asked prompts"
	// RecentUndos are the subtasks that were undone, in order, since the last finished execution whose
	// agent got a prompt and did not fail.
	RecentUndos Part[id.ID, []id.ID] = "session's recent undos"
)

// What belongs to an execution, by its id. Lists are oldest first.
const (
	Steps            Part[id.ID, []*Step]         = "execution's steps"
	Checks           Part[id.ID, []*Check]        = "execution's checks"
	PendingQuestions Part[id.ID, []*Intervention] = "execution's pending questions"
	UnreadMessages   Part[id.ID, []*Message]      = "execution's unread messages"
	// ReturnedMessages are those whose ReturnedToID it is.
	ReturnedMessages Part[id.ID, []*Message] = "execution's returned messages"
	// PreviousExecutions is the one before it in its task, and Retries is its next attempt. Either can be nil.
	PreviousExecutions Part[id.ID, *Execution] = "execution's predecessor"
	Retries            Part[id.ID, *Execution] = "execution's retry"
	// SubtasksToUndo are those of its prompt and of the prompt's fixes, newest first, except those that changed nothing or have been undone.
	SubtasksToUndo Part[id.ID, []*SubtaskToUndo] = "execution's subtasks to undo"
	// QuotaRetries counts the other executions of the same attempt, which ended because a quota was spent.
	QuotaRetries Part[id.ID, int] = "execution's quota retries"
	// UnansweredMessages is the message that was posted to its webhook bot and has no final answer, or "".
	// Loading it keeps further calls from being made until the transaction ends.
	UnansweredMessages Part[id.ID, id.ID] = "execution's unanswered message"
	// OverdueMessages is the latest such message of any completed execution of the session with that id, or "".
	OverdueMessages Part[id.ID, id.ID] = "session's overdue message"
)

// What belongs to a bot, by its id.
const (
	// BotRunners are its runners, the one that was seen last first.
	BotRunners Part[id.ID, []*Runner] = "bot's runners"
	// BotCaps are its own daily cap and its workspace's, where they exist.
	BotCaps Part[id.ID, []*DailyCap] = "bot's caps"
	// Workloads may be relied on only while the bot is locked.
	Workloads Part[id.ID, Workload] = "bot's workload"
)

// The history of a session that ran outside Errand. Lists are oldest first.
const (
	SubtaskAt    Part[SubtaskIndex, *Subtask]   = "subtask at an index"
	SubtasksFrom Part[SubtaskIndex, []*Subtask] = "subtasks from an index"
	// OutsideCheckpointsFrom are the checkpoints of those SubtasksFrom that had no execution.
	OutsideCheckpointsFrom Part[SubtaskIndex, []*Checkpoint] = "outside checkpoints from an index"
	// CheckpointCountWithout is one more than the highest index among the session's other checkpoints, or 0.
	CheckpointCountWithout Part[SubtaskIndex, int]        = "checkpoint count without those"
	SubtaskCheckpoints     Part[id.ID, []*Checkpoint]     = "subtask's checkpoints"
	SubtaskMessages        Part[MessageRange, []*Message] = "subtask's messages"
)

// Other lookups.
const (
	// Attachments are the files of a message, or of an execution's prompt, oldest first.
	Attachments Part[id.ID, []*File] = "attachments"
	// LatestDeliverables is an execution's latest deliverable with a name, or nil.
	LatestDeliverables Part[FileName, *File] = "latest deliverable"
	// QueuedMessages is whether a pretask was made from a message.
	QueuedMessages Part[id.ID, bool] = "whether a message is queued"
	// Conversations is the session that has an external id, or nil. Loading it locks that id until the transaction ends.
	Conversations Part[Conversation, *Session] = "conversation"
	// Upstream are some tasks and all that they wait for, directly or not. Loading it keeps other tasks of the
	// workspace from being given more to wait for until the transaction ends, so two edits cannot close a cycle together.
	Upstream Part[TaskSet, []*Dependent] = "upstream tasks"
	// Breakages are what the prompts that checks hold have broken in a folder.
	Breakages Part[RunnerProject, []*Breakage] = "breakages"
	// PermissionRules are the rules that apply in a project, the built-in ones last.
	PermissionRules Part[Project, []*AppliedRule] = "permission rules"
	// KeyResults is what an idempotency key produced, or "" if it is unused.
	KeyResults Part[IdempotencyKey, id.ID] = "idempotency key"
	// SpendSince is the sum of the UsageEntries in a period.
	SpendSince Part[Period, Spend] = "spend in a period"
	// OutageEnd is when the API's last outage ended. It is zero during an outage.
	OutageEnd Part[struct{}, time.Time] = "end of the last outage"
)

// The keys of the parts that an id alone does not name.
type (
	// SubtaskIndex is a place in a session's history.
	SubtaskIndex struct {
		SessionID id.ID
		Index     int
	}
	// MessageRange is a run of a subtask's messages.
	MessageRange struct {
		SubtaskID     id.ID
		Offset, Limit int
	}
	// FileName is a name among an execution's deliverables.
	FileName struct {
		ExecutionID id.ID
		Name        string
	}
	// Conversation is an agent's own id for a conversation.
	Conversation struct {
		WorkspaceID id.ID
		ExternalID  string
	}
	// Period is the time of a bot or a workspace from a Unix time on, which is a multiple of 15 minutes.
	Period struct {
		SubjectID id.ID
		Since     int64
	}
	// RunnerProject is a project's own folder on one runner.
	RunnerProject struct {
		WorkspaceID, RunnerID id.ID
		Project               string
	}
	// Project is a project's name. The empty name stands for work that has none.
	Project struct {
		WorkspaceID id.ID
		Name        string
	}
)

// Instructions are the current version of a task's or a bot's document.
type Instructions struct {
	VersionID id.ID
	Content   string
}
