package command

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// relayed returns the pieces that relay makes of what write writes. Call it on synctest's clock.
func relayed(write func(io.Writer)) (pieces []string) {
	r, w := io.Pipe()
	go func() {
		write(w)
		_ = w.Close()
	}()
	relay(r, nil, func(piece string) { pieces = append(pieces, piece) })
	return pieces
}

func TestPiecesAddUpToTheOutputHoweverItIsWritten(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var runs []string
			for range 12 {
				runs = append(runs, strings.Repeat([]string{"a", "é", "語", "🙂", "line\n"}[random.IntN(5)], 1<<random.IntN(16)))
			}
			output := strings.Join(runs, "")
			pieces := relayed(func(w io.Writer) {
				for rest := output; rest != ""; {
					n := min(len(rest), 1+random.IntN(1<<random.IntN(18)))
					_, _ = io.WriteString(w, rest[:n])
					rest = rest[n:]
					<-time.After(time.Duration(random.IntN(3)) * lineWait)
				}
			})
			require.True(t, output == strings.Join(pieces, ""), "seed %d", seed) //nolint:testifylint // A diff would be huge.
			for _, piece := range pieces {
				require.LessOrEqual(t, len(piece), maxPiece)
			}
		})
	}
}

func TestHalfALineIsShownWithoutItsHalfCharacter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, []string{"one\n", "caf", "é\n"}, relayed(func(w io.Writer) {
			_, _ = io.WriteString(w, "one\ncaf\xc3")
			<-time.After(time.Minute)
			_, _ = io.WriteString(w, "\xa9\n")
		}))
	})
}

func TestChattyProgramMakesAFewMessagesASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pieces := relayed(func(w io.Writer) {
			for range 1000 {
				_, _ = io.WriteString(w, "tick\n")
				<-time.After(10 * time.Millisecond)
			}
		})
		assert.Less(t, len(pieces), 80)
		assert.Equal(t, strings.Repeat("tick\n", 1000), strings.Join(pieces, ""))
	})
}
