package transcript

import "slices"

// noTurn is where the rows before the first prompt belong.
const noTurn = -1

// tree tells which prompt each row follows. Prompts are numbered as they come in the file, and called turns.
//
// A rewind leaves the rows that it undid in the file, and hangs the next prompt on an earlier row. Tool calls that
// run side by side branch too, so only a branch between turns counts.
type tree struct {
	turnOf  map[string]int // by a row's UUID
	parents []int          // by turn
	// last is the turn of the latest row, and head that of the latest that the model read or wrote.
	last, head int
}

func newTree() *tree { return &tree{turnOf: map[string]int{}, last: noTurn, head: noTurn} }

// place takes the next row, and returns its turn, with the prompt if it begins that.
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
	case !known: // A lost line is no rewind.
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

// standing returns, in order, the turns that no rewind has undone.
func (t *tree) standing() (turns []int) {
	for turn := t.head; turn != noTurn; turn = t.parents[turn] {
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns
}
