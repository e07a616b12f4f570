package history

// Evening is the record of the work in a git repository: checks, landings, dependencies, child tasks and a trigger.
//
// Its agent acts on orders of the form @verb:name, wherever they stand in a prompt. A name is also that of a file in work/.
type Evening struct {
	// Plans are the tasks that people created.
	Plans []*Plan
	// Deliveries are the names of those that the trigger acknowledged.
	Deliveries []string
	Ledger     []Deed
	Person     Person
	// Retries counts the prompts and the landings that a person had to start again.
	Retries int

	// The rest is read at the end.
	Tasks        []*CheckedTask
	Repositories Repositories
}

// The verbs of orders.
const (
	// Add writes a file that passes the check. Break writes one that a fix repairs, and Ruin one that no fix does.
	Add   = "write"
	Break = "break"
	Ruin  = "ruin"
	// Need looks whether a file is there, and notes Missed if it is not.
	Need   = "need"
	Missed = "missed"
	// Split creates two children, which write NAME.a and NAME.b and reply with a Need for that.
	Split = "split"
	// Hear is a delivery's payload.
	Hear = "hear"
	// Start is no order. The agent notes it whenever it is started.
	Start = "start"
)

// The branches that work lands on.
const (
	// LocalBase is checked out in the project's folder.
	LocalBase = "main"
	// RemoteBranch is on the forge, and RemoteBase is a task's name for it.
	RemoteBranch = "trunk"
	RemoteBase   = "origin/" + RemoteBranch
)

// Plan is a task as a person meant it.
type Plan struct {
	Title, TaskID string
	// Base is the branch that it lands on, or empty for work in the project's own folder.
	Base string
	// Files must be there in the end, each with the content "ok".
	Files []string
	// IsRuined means that its checks cannot pass, so that nothing of it may land.
	IsRuined, HasChildren, HasPullRequest bool
	// IsDone is whether its person saw it come to its end.
	IsDone bool
}

// Deed is a line of the agent's ledger.
type Deed struct {
	// Runner is the runner's name and incarnation.
	Runner, Execution, Verb, Name string
}

// Private is in all that the person wrote and did not commit.
const Private = "private"

// Person is what a person did in the project's folder, beside the agents.
type Person struct {
	Files             map[string]string
	Staged, Committed []string
}

// CheckedTask is a task with its executions, oldest first.
type CheckedTask struct {
	ID, Title, Status string
	Parent            Ref
	Executions        []*CheckedExecution
}

// CheckedExecution is an execution with its result.
type CheckedExecution struct {
	ID, Status, Trigger, Prompt, Summary, Result string
	RetryOf                                      Ref
	Landing                                      struct{ Mode string }
	Error                                        struct{ Code, Message string }
	Checks                                       []struct{ Status string }
}

// Repositories is what git and the forge held at the end.
type Repositories struct {
	// Folder has the content of each file in the project's folder, and Index the paths in its index.
	Folder map[string]string
	Index  []string
	// Unstaged are the paths whose content in the index is not the file's.
	Unstaged []string
	Bases    map[string][]Commit
	// Leaks are the commits, on any branch, that have something Private.
	Leaks []string
	// PullRequests has each one's title.
	PullRequests []string
	// Damage is what "git fsck" found.
	Damage string
}

// Commit is a commit on a base, with the lines that it added to each file that it changed.
type Commit struct {
	Hash  string
	Wrote map[string]string
}
