package schedule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/server/schedule"
)

func TestEveryZoneLoadsInAnyLetterCase(t *testing.T) {
	t.Parallel()
	names := zoneNames(t)
	assert.Greater(t, len(names), 590)
	for _, name := range names {
		zone := mustLoad(t, strings.ToUpper(name))
		assert.Equal(t, name, zone.String())
		assert.Same(t, zone, mustLoad(t, name))
	}
}

func TestZoneMayHaveStraySpaces(t *testing.T) {
	for typed, want := range map[string]string{
		" asia/shanghai\t": "Asia/Shanghai", "Asia / Shanghai": "Asia/Shanghai", "America/New York": "America/New_York", "": "UTC", " ": "UTC",
	} {
		assert.Equal(t, want, mustLoad(t, typed).String())
	}
}

func TestMistypedZoneGetsTheNearestName(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"Asia/Shangai": "Asia/Shanghai", "Europe/Pairs": "Europe/Paris", "Erope/Berlin": "Europe/Berlin", "new york": "America/New_York",
		"America/NewYork": "America/New_York", "Tokyo": "Asia/Tokyo", "America/São_Paulo": "America/Sao_Paulo", "Asai/Istanbul": "Asia/Istanbul",
	} {
		_, err := schedule.LoadZone("timezone", typed)
		assertInvalid(t, err, "timezone", `did you mean "`+want+`"?`)
	}
}

func TestWhatIsNoZoneGetsExamplesAndNoGuess(t *testing.T) {
	t.Parallel()
	for _, typed := range []string{
		"Local", "localtime", "Factory", "posixrules", "posix/UTC", "../UTC", "/etc/localtime", "Europe", "Europe/",
		"PST", "CEST", "GMT+8", "UTC+8", "+08:00", "Asia/Beijing", "UTC\x00", strings.Repeat("a", 10_000),
	} {
		_, err := schedule.LoadZone("timezone", typed)
		assertInvalid(t, err, "timezone", `is not an IANA time zone; write one such as "Europe/Paris"`)
	}
}
