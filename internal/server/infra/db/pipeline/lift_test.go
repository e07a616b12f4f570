package pipeline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLiftTakesOnlyWhatIsSurelyAValue(t *testing.T) {
	for sql, want := range map[string][]string{
		`SELECT a1 FROM t WHERE a = 'it''s; -- $1' AND b IN ('', 'é') LIMIT 1`: {`SELECT a1 FROM t WHERE a = $1 AND b IN ($2, $3) LIMIT 1`, `it's; -- $1`, ``, `é`},
		`UPDATE t SET a = 1, b = 3000000000, c = 0.5, d = -1, "e='f'" = NULL`:  {`UPDATE t SET a = $1::integer, b = $2::bigint, c = $3::numeric, d = -1, "e='f'" = NULL`, `1`, `3000000000`, `0.5`},
		`INSERT INTO t VALUES (1, '\'), (DEFAULT, 2)`:                          {`INSERT INTO t VALUES ($1::integer, $2), (DEFAULT, $3::integer)`, `1`, `\`, `2`},
		`SELECT left(a, 5), interval '1s' FROM t GROUP BY 1, 2`:                {`SELECT left(a, 5), interval '1s' FROM t GROUP BY 1, 2`},
		`SELECT * FROM (VALUES (7, 8)) AS v ORDER BY 1, 2`:                     {`SELECT * FROM (VALUES ($1::integer, $2::integer)) AS v ORDER BY 1, 2`, `7`, `8`},
	} {
		s, ok := lift(sql)
		require.True(t, ok, sql)
		got := []string{s.shape}
		for _, value := range s.values {
			require.NotNil(t, value)
			got = append(got, string(value))
		}
		require.Equal(t, want, got)
	}
}

func TestLiftLeavesWhatIsNotOnePlainStatement(t *testing.T) {
	for _, sql := range []string{
		``, `CREATE TABLE t (a text DEFAULT 'a')`, `SELECT 1; SELECT 2`, `SELECT 'a`, `SELECT $$'$$`, `SELECT 1 -- '`, `SELECT /* ' */ 1`,
		`SELECT E'\''`, `SELECT a IN ('a'` + strings.Repeat(`, 'a'`, maxValues) + `)`,
	} {
		_, ok := lift(sql)
		require.False(t, ok, sql)
	}
}
