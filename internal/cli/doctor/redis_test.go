package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestEachMissingRedisPermissionIsNamed(t *testing.T) {
	t.Parallel()
	const (
		scripts  = `failure redis: .* may not run scripts .*\+@scripting.*\n`
		channels = `failure redis: .* may not use the channel .*&errand-\*.*\n`
	)
	for _, c := range []struct {
		rules []any
		want  string
	}{
		{[]any{"resetchannels"}, channels},
		{[]any{"-publish"}, channels},
		{[]any{"-@scripting"}, scripts},
		{[]any{"-evalsha"}, scripts},
		{[]any{"resetchannels", "-@scripting"}, scripts + channels},
		{[]any{"resetchannels", "&errand-*"}, `ok redis: .*\n`},
	} {
		assert.Regexp(t, "^"+c.want+"$", lines(t, Run(t.Context(), Settings{RedisURL: testenv.RedisUser(t, c.rules...)})), c.rules)
	}
}
