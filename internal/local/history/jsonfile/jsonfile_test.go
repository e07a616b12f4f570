package jsonfile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/base/text"
)

func read(t *testing.T, open func(string) Entries, content string) (entries []string, last error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a file.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	for entry, err := range open(path) {
		require.NoError(t, last, "an error comes last")
		if last = err; err == nil {
			entries = append(entries, string(entry))
		}
	}
	return entries, last
}

func messages(path string) Entries { return Field(path, "messages") }

func TestWholeEntriesComeBeforeTheDamage(t *testing.T) {
	const a, b = `{"a":"é ] \" }"}`, `{"b":[1,{"c":null}]}`
	utf16 := func(order unicode.Endianness, s string) string {
		s, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
		require.NoError(t, err)
		return s
	}
	both := []string{a, b}
	for name, c := range map[string]struct {
		open    func(string) Entries
		content string
		want    []string
		err     error
	}{
		"array":               {Array, "[" + a + "," + b + "]", both, nil},
		"empty array":         {Array, " [ ]\n", nil, nil},
		"UTF-8 mark":          {Array, "\uFEFF[\r\n\t" + a + ",\r\n" + b + "\r\n]", both, nil},
		"UTF-16 LE":           {Array, utf16(unicode.LittleEndian, "["+a+","+b+"]"), both, nil},
		"UTF-16 BE":           {Lines, utf16(unicode.BigEndian, a+"\n"+b), both, nil},
		"cut in a string":     {Array, "[" + a + `,{"b":"cu`, both[:1], ErrDamaged},
		"cut in a number":     {Array, "[" + a + ",12", both[:1], ErrDamaged},
		"cut after an entry":  {Array, "[" + a, both[:1], ErrDamaged},
		"stray bracket":       {Array, "[" + a + "," + b + "]]", both, ErrDamaged},
		"zeroed tail":         {Array, "[" + a + ",\x00\x00\x00", both[:1], ErrDamaged},
		"bad entry":           {Array, "[" + a + `,{"n":1 2},` + b + "]", both, ErrDamaged},
		"empty file":          {Array, "", nil, ErrDamaged},
		"no array":            {Array, a, nil, ErrShape},
		"field":               {messages, `{"x":{"messages":[1]},"messages":[` + a + "," + b + `],"y":2}`, both, nil},
		"field cut":           {messages, `{"messages":[` + a + `,{"b`, both[:1], ErrDamaged},
		"no field":            {messages, b, nil, ErrShape},
		"lines with any ends": {Lines, a + "\r" + b + "\r\n\n\uFEFF" + a, []string{a, b, a}, nil},
		"indented lines":      {Lines, a + "\n{\n \"b\": [\n  1,\n  {\"c\": null}\n ]\n}\n", both, nil},
		"line cut in string":  {Lines, a + "\n{\"x\":\"cu\n" + b, both, ErrDamaged},
		"line cut at a colon": {Lines, a + "\n{\"x\":\n" + b, both, ErrDamaged},
		"line of prose":       {Lines, a + "\nnot {JSON}\n" + b, both, ErrDamaged},
		"last line cut":       {Lines, a + "\n{\"x\":[", both[:1], ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := read(t, c.open, c.content)
			assert.Equal(t, c.want, got)
			assert.ErrorIs(t, err, c.err)
		})
	}
}

func TestUnreadableFileIsNotCalledDamaged(t *testing.T) {
	dir := t.TempDir()
	_, err := Open(filepath.Join(dir, "gone"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = Open(dir)
	assert.ErrorContains(t, err, "is not a regular file")
}

func TestLongStringKeepsBothEndsHoweverItIsEscaped(t *testing.T) {
	var results []string
	for _, accents := range []string{"é😀", `\u00e9\ud83d\ude00`} {
		long := strings.Repeat(accents+strings.Repeat("x", 200), MaxString/150)
		got, err := read(t, Array, `["start`+long+`end"]`)
		require.NoError(t, err)
		var s string
		require.NoError(t, json.Unmarshal([]byte(got[0]), &s))
		assert.True(t, strings.HasPrefix(s, "starté😀") && strings.HasSuffix(s, "xend"))
		assert.Equal(t, 1, strings.Count(s, text.CutMark))
		assert.Less(t, utf8.RuneCountInString(s), MaxString+3*tailChars)
		results = append(results, s)
	}
	assert.Zero(t, strings.Compare(results[0], results[1]))
}

func TestImagesAreDroppedAndTypedTextIsNot(t *testing.T) {
	image := strings.Repeat("iVBO", 5000)
	url := "data:image/png;base64," + image
	got, err := read(t, Lines, `{"images":["`+url+`"],"source":{"data":"`+image+`"},"text":"`+url+`"}`)
	require.NoError(t, err)
	assert.Equal(t, []string{`{"images":[""],"source":{"data":""},"text":"` + url + `"}`}, got)
}

func TestOversizedEntryIsLeftOut(t *testing.T) {
	part := `"` + strings.Repeat("x", 1<<20) + `",`
	got, err := read(t, Array, "[["+strings.Repeat(part, maxEntry>>20+1)+"1],2]")
	assert.Equal(t, []string{"2"}, got)
	assert.ErrorIs(t, err, ErrDamaged)
}

// FuzzEntries checks that any input yields only valid JSON, and that a valid array yields what encoding/json finds.
func FuzzEntries(f *testing.F) {
	for _, seed := range []string{`[{"a":"\ud83d\ude00\\"}, 1e3, null]`, `{"messages":[[],"é"]}`, "{}\r\n{\"a\":\n{}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		walk := func(by func(*scanner) error) (got []string, err error) {
			s := newScanner(bytes.NewReader(content), func(entry json.RawMessage) bool {
				require.True(t, json.Valid(entry))
				got = append(got, string(entry))
				return true
			})
			err = s.finalError(by(s))
			return got, err
		}
		_, _ = walk((*scanner).lines)
		_, _ = walk(func(s *scanner) error { return s.field("messages") })
		got, err := walk((*scanner).wholeArray)
		var want []json.RawMessage
		if json.Unmarshal(content, &want) != nil || want == nil {
			return
		}
		require.NoError(t, err)
		require.Len(t, got, len(want))
		for i, entry := range want {
			var compact bytes.Buffer
			require.NoError(t, json.Compact(&compact, entry))
			if len(entry) < probeChars {
				require.Equal(t, compact.String(), got[i])
			}
		}
	})
}
