package schedule

import (
	_ "embed" // for the names of the zones
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts with no zone data of their own

	"github.com/agnivade/levenshtein"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
)

// zoneNames has one name a line: the files of Go's lib/time/zoneinfo.zip, less
// the placeholder "Factory". Package time has no way to list them.
//
//go:embed zones.txt
var zoneNames string

// zones has a loader for each name in lower case. No other name reaches
// time.LoadLocation, which would also take "Local" and any file of the host's zone data.
var zones = sync.OnceValue(func() map[string]func() (*time.Location, error) {
	loaders := map[string]func() (*time.Location, error){}
	for name := range strings.FieldsSeq(zoneNames) {
		loaders[strings.ToLower(name)] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(name) })
	}
	return loaders
})

// LoadZone returns the IANA time zone of that name, whatever its letter case
// and spacing, and UTC for a blank one. The zone's String is the standard
// spelling. An error names the given field.
func LoadZone(field, name string) (*time.Location, error) {
	if text.Blank(name) {
		return time.UTC, nil
	}
	key := strings.ReplaceAll(normalizeText(name), " ", "_")
	key = strings.ReplaceAll(strings.ReplaceAll(key, "_/", "/"), "/_", "/")
	if load, ok := zones()[key]; ok {
		return load()
	}
	if nearest := nearestZone(key); nearest != "" {
		return nil, fault.Invalid(field, "%.64q is not an IANA time zone; did you mean %q?", name, nearest)
	}
	return nil, fault.Invalid(field, `%.64q is not an IANA time zone; write one such as "Europe/Paris", "America/New_York" or "UTC"`, name)
}

// nearestZone returns the zone whose city is within a typo of the key's, or "". It makes no guess for an abbreviation
// or an offset, where a similar name is a different zone: PST is not MST, and Etc/GMT+8 is eight hours behind UTC.
func nearestZone(key string) (nearest string) {
	const longest, shortestCity, maxTypos = 64, 4, 2
	if len(key) > longest || len(city(key)) < shortestCity || strings.ContainsAny(key, "0123456789") {
		return ""
	}
	// Without a region the word may not be a city at all (CEST is not Australia/West), so it must match more closely.
	allowed := min(len(city(key))/5, maxTypos)
	if strings.Contains(key, "/") {
		allowed = min(allowed+1, maxTypos)
	}
	var least int
	for name := range strings.FieldsSeq(zoneNames) {
		lower := strings.ToLower(name)
		typos := levenshtein.ComputeDistance(city(key), city(lower))
		if typos > allowed || len(city(lower)) < shortestCity {
			continue
		}
		// The city counts first, and the whole name settles a tie.
		if distance := typos*longest + levenshtein.ComputeDistance(key, lower); nearest == "" || distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}

func city(zone string) string { return zone[strings.LastIndexByte(zone, '/')+1:] }
