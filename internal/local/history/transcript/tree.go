package transcript

import "slices"

// noTurn is where the rows before the first prompt belong.
const noTurn = -1

// tree assigns each row to the prompt that it follows. Prompts are numbered in file order, and called turns.
//
// A rewind leaves the undone rows in the file, and attaches the next prompt to an earlier row. Parallel tool calls also
// branch, so only a branch between turns counts as a rewind.
type tree struct {
	turnOf  map[string]int // by a row's UUID
	parents []int          // by turn
	// last is the turn of the latest row, and head is the turn of the latest row that the model read or wrote.
	last, head int
}

func newTree() *tree { return &tree{turnOf: map[string]int{}, last: noTurn, head: noTurn} }

// place adds the next row and returns its turn. If the row starts a turn, it also returns the prompt.
func (t *tree) place(r *row) (turn int, prompt *string) {
	if r.UUID == "" || r.IsSidechain {
		return t.last, nil
	}
	parent, compacted := r.ParentUUID, r.Subtype == "compact_boundary"
	if compacted {
		parent = r.LogicalParentUUID
	}
	turn, known := t.turnOf[parent]
	switch {
	case parent == "" && !compacted:
		turn = noTurn
	case !known: // An unknown parent means a lost line, not a rewind.
		turn = t.last
	}
	if words, ok := r.prompt(); ok {
		t.parents = append(t.parents, turn)
		turn, prompt = len(t.parents)-1, &words
	}
	if t.turnOf[r.UUID], t.last = turn, turn; prompt != nil || r.Type == "assistant" && turn != noTurn {
		t.head = turn
	}
	return turn, prompt
}

// activeTurns returns, in order, the turns that no rewind has undone.
func (t *tree) activeTurns() (turns []int) {
	for turn := t.head; turn != noTurn; turn = t.parents[turn] {
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns
}
