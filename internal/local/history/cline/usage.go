package cline

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
)

// maxFigure is beyond any real count or cost, and far from overflowing a sum.
const maxFigure = 1e12

// figure cannot match inside a JSON string, where each quote has a backslash before it.
var figure = regexp.MustCompile(`"(tokensIn|tokensOut|cacheReads|cacheWrites|cost)":\s*[-+.\deE]+|"apiProtocol":\s*"\w+"`)

// usageOf reads the figures in the text of a request.
func usageOf(request string) history.Usage {
	// A very long request has lost its middle, and may no longer be JSON. Its figures are at its end.
	if i := strings.LastIndex(request, text.CutMark); i >= 0 && !gjson.Valid(request) {
		request = "{" + strings.Join(figure.FindAllString(request[i:], -1), ",") + "}"
	}
	var u history.Usage
	counts := map[string]*int64{
		"tokensIn": &u.Input, "tokensOut": &u.Output, "cacheReads": &u.CacheRead, "cacheWrites": &u.CacheWrite,
	}
	gjson.Parse(request).ForEach(func(key, value gjson.Result) bool {
		if count := counts[key.Str]; count != nil && isFigure(value) {
			*count = int64(value.Num)
		} else if key.Str == "cost" {
			u.CostUSD = costOf(value)
		}
		return true
	})
	if gjson.Get(request, "apiProtocol").Exists() { // Only Roo and Kilo name it.
		return cacheApart(u)
	}
	return u
}

// cacheApart takes the cache out of the input, in which Roo and Kilo count it. Their older versions did not for
// Anthropic's protocol, and then the cache is nearly always the greater.
func cacheApart(u history.Usage) history.Usage {
	if cached := u.CacheRead + u.CacheWrite; u.Input >= cached {
		u.Input -= cached
	}
	return u
}

func costOf(value gjson.Result) *float64 {
	if !isFigure(value) {
		return nil
	}
	return new(value.Num)
}

func isFigure(value gjson.Result) bool {
	return value.Type == gjson.Number && value.Num >= 0 && value.Num < maxFigure
}

func addUsage(sum *history.Usage, u history.Usage) {
	sum.Input += u.Input
	sum.Output += u.Output
	sum.CacheRead += u.CacheRead
	sum.CacheWrite += u.CacheWrite
	if u.CostUSD != nil {
		if sum.CostUSD == nil {
			sum.CostUSD = new(float64)
		}
		*sum.CostUSD += *u.CostUSD
	}
}
